#include "hwmodels/config/keys.hpp"

#include <cmath>
#include <vector>

#include <fmt/ranges.h>
#include "common/error.hpp"
#include "common/text.hpp"
#include "hwmodels/cache/replacement.hpp"
#include "hwmodels/compression/compressor.hpp"
#include "hwmodels/dram/scheduler.hpp"
#include "hwmodels/l1/banks.hpp"
#include "hwmodels/l2/prefetcher.hpp"
#include "hwmodels/l2/write_handling.hpp"
#include "hwmodels/mapping/mapping.hpp"

namespace memwarp {
namespace {

constexpr double kKiB = 0x1p10;
constexpr double kMiB = 0x1p20;
constexpr double kGiB = 0x1p30;
constexpr bool kPowerOfTwo = true;
constexpr bool kAnyValue = false;
constexpr bool kHasDefault = true;
constexpr std::string_view kSwitch = "switch";
constexpr std::string_view kNames = "names";

// A key is named after its member, so the two cannot drift apart.
#define MEMWARP_KEY(member) #member, [](GpuConfig& config) -> ConfigKey::Field { return &config.member; }
#define MEMWARP_POLICY(member, Kind, meaning) \
  MEMWARP_KEY(member), "policy", 0, 0, meaning, kAnyValue, kHasDefault, policy_labels<Kind>

// clang-format off
constexpr std::array kKeys = std::to_array<ConfigKey>({
    {MEMWARP_KEY(compute_capability), "", 7.5, 12.1, "The architecture that kernels are compiled for"},
    {MEMWARP_KEY(runs_cuda), kSwitch, 0, 1, "If not, as with another vendor's chip, every report says that it is a what-if", kAnyValue, kHasDefault},
    {MEMWARP_KEY(line_bytes), "bytes", 32, kMaxLineBytes, "Cache line, in L1 and L2", kPowerOfTwo},
    {MEMWARP_KEY(sector_bytes), "bytes", 16, kMaxLineBytes, "The unit in which a line is filled and moved", kPowerOfTwo},

    {MEMWARP_KEY(sm.count), "", 1, 2048, "Streaming multiprocessors"},
    {MEMWARP_KEY(sm.clock_mhz), "MHz", 100, 10000, "SM clock"},
    {MEMWARP_KEY(sm.schedulers), "", 1, 16, "Warp schedulers per SM"},
    {MEMWARP_KEY(sm.max_warps), "", 1, 256, "Resident warps per SM"},
    {MEMWARP_KEY(sm.max_blocks), "", 1, 256, "Resident blocks per SM"},
    {MEMWARP_KEY(sm.registers), "", 4096, 1 << 20, "32-bit registers per SM"},
    {MEMWARP_KEY(sm.shared_size), "bytes", 8 * kKiB, 8 * kMiB, "The largest shared-memory carve-out"},
    {MEMWARP_KEY(sm.smallest_carveout), "bytes", 0, 8 * kMiB, "What L1 gives up for shared memory even if a kernel uses none", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.shared_reserved), "bytes", 0, 8 * kKiB, "Shared memory that the system takes per block"},
    {MEMWARP_KEY(sm.shared_banks), "", 1, kMaxBanks, "Banks of shared memory and L1"},
    {MEMWARP_KEY(sm.bank_bytes), "bytes", 4, 16, "What a bank gives in a cycle", kPowerOfTwo, kHasDefault},
    {MEMWARP_KEY(sm.shared_latency_cycles), "SM cycles", 1, 1000, "Shared-memory load or shuffle, to first use"},
    {MEMWARP_KEY(sm.constant_latency_cycles), "SM cycles", 1, 1000, "Indexed constant load, to first use"},
    {MEMWARP_KEY(sm.special_register_cycles), "SM cycles", 1, 1000, "Reading a thread or block index"},
    {MEMWARP_KEY(sm.branch_cycles), "SM cycles", 1, 1000, "From a branch to the warp's next instruction"},
    {MEMWARP_KEY(sm.issue_loss_cycles), "SM cycles", 0, 1, "What a busy scheduler loses for each instruction that holds its pipe for over a cycle", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.oldest_first), kSwitch, 0, 1, "Whether a busy scheduler serves its oldest block first, and not the warp that has waited longest", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.barrier_cycles), "SM cycles", 0, 1000, "From the last arrival at a barrier to the release"},
    {MEMWARP_KEY(sm.barrier_warp_cycles), "SM cycles", 0, 100, "Between two warps that an SM's barriers release", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.cluster_barrier_cycles), "SM cycles", 0, 10000, "What a signal to another block takes beyond sm.barrier_cycles", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.await_cycles), "SM cycles", 0, 10000, "Testing an mbarrier whose phase is over", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.fence_cycles), "SM cycles", 0, 10000, "What a fence beyond the block takes besides a round trip to L2", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.shuffles_per_cycle), "lanes", 1, 32, "Shuffle rate per SM", kPowerOfTwo},
    {MEMWARP_KEY(sm.results_per_cycle.integer), "lanes", 0.25, 4096, "Integer add, logic, shift and compare, per SM"},
    {MEMWARP_KEY(sm.results_per_cycle.integer_multiply), "lanes", 0.25, 4096, "Integer multiply-add, per SM"},
    {MEMWARP_KEY(sm.results_per_cycle.fp16), "halves", 0.25, 8192, "fp16 and bf16 arithmetic, per SM; a pair counts 2"},
    {MEMWARP_KEY(sm.results_per_cycle.fp32), "lanes", 0.25, 4096, "fp32 arithmetic, per SM"},
    {MEMWARP_KEY(sm.results_per_cycle.fp64), "lanes", 0.25, 4096, "fp64 arithmetic, per SM"},
    {MEMWARP_KEY(sm.results_per_cycle.special), "lanes", 0.25, 4096, "Conversions and special functions, per SM"},
    {MEMWARP_KEY(sm.latency_cycles.integer), "SM cycles", 1, 1000, "Integer result, to first use"},
    {MEMWARP_KEY(sm.latency_cycles.integer_multiply), "SM cycles", 1, 1000, "Integer multiply-add, to first use"},
    {MEMWARP_KEY(sm.latency_cycles.fp16), "SM cycles", 1, 1000, "fp16 or bf16 result, to first use"},
    {MEMWARP_KEY(sm.latency_cycles.fp32), "SM cycles", 1, 1000, "fp32 result, to first use"},
    {MEMWARP_KEY(sm.latency_cycles.fp64), "SM cycles", 1, 1000, "fp64 result, to first use"},
    {MEMWARP_KEY(sm.latency_cycles.special), "SM cycles", 1, 1000, "Conversion or special function, to first use"},
    {MEMWARP_KEY(sm.tensor.macs_per_cycle), "multiply-adds", 1, 65536, "Dense fp16 mma.sync with fp32 sums, per SM. 8 bits and 2:4 each double it"},
    {MEMWARP_KEY(sm.tensor.narrow_macs_per_cycle), "multiply-adds", 1, 65536, "The same with fp16 or integer sums"},
    {MEMWARP_KEY(sm.tensor.group_macs_per_cycle), "multiply-adds", 1, 65536, "The same for wgmma, with any sums"},
    {MEMWARP_KEY(sm.tensor.latency_cycles), "SM cycles", 1, 1000, "A matrix product, to first use"},
    {MEMWARP_KEY(sm.tensor.group_min_cycles), "SM cycles", 0, 1000, "How long the narrowest wgmma holds a tensor core", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.tensor.group_latency_cycles), "SM cycles", 0, 1000, "What a wgmma takes beyond that", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.tensor.max_clock_mhz), "MHz", 0, 20000, "The most that the SM clock is in a kernel with matrix products. 0 is no limit. Rises with sm.clock_mhz unless set", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.code_cache.size), "bytes", 0, kGiB, "An SM's instruction cache. With 0, code is never waited for", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.code_cache.miss_cycles), "SM cycles", 0, 1000, "For each instruction that comes from the GPC's cache", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.code_cache.gpc_size), "bytes", 0, kGiB, "That cache's size", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.code_cache.gpc_miss_cycles), "SM cycles", 0, 1000, "For each instruction that comes from L2", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.constant_cache.size), "bytes", 0, kMiB, "An SM's cache for indexed constant loads. With 0, all of them hit", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.constant_cache.address_cycles), "SM cycles", 1, 100, "For each distinct word that a warp reads", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.constant_cache.miss_cycles), "SM cycles", 0, 10000, "What a miss adds", kAnyValue, kHasDefault},
    {MEMWARP_KEY(sm.tma.bytes_per_cycle), "bytes", 1, 4096, "That the tensor memory accelerator can ask for"},
    {MEMWARP_KEY(sm.tma.latency_cycles), "SM cycles", 0, 10000, "What a bulk copy takes beyond a load"},
    {MEMWARP_KEY(sm.cluster.bytes_per_cycle), "bytes", 1, 4096, "That an SM moves to or from the shared memory of others"},
    {MEMWARP_KEY(sm.cluster.latency_cycles), "SM cycles", 1, 10000, "Such a load, to first use"},
    {MEMWARP_KEY(sm.mio.queue_depth), "", 1, 256, "Memory instructions that a scheduler buffers"},
    {MEMWARP_KEY(sm.mio.scheduler_cycles), "SM cycles", 0.25, 64, "Between two memory instructions leaving one scheduler"},
    {MEMWARP_KEY(sm.mio.shared_stage_cycles), "SM cycles", 0.25, 64, "Between two memory instructions entering L1"},

    {MEMWARP_KEY(l1.size), "bytes", 8 * kKiB, 16 * kMiB, "L1 plus shared memory, per SM"},
    {MEMWARP_KEY(l1.reserved), "bytes", 0, kMiB, "Of that, what holds neither shared memory nor cached lines", kAnyValue, kHasDefault},
    {MEMWARP_KEY(l1.ways), "", 1, 1024, "Lines per set"},
    {MEMWARP_KEY(l1.latency_cycles), "SM cycles", 1, 1000, "Load that hits, to first use"},
    {MEMWARP_KEY(l1.tags_per_cycle), "lines", 1, 32, "Banks of the tag stage, each looking up a line a cycle", kPowerOfTwo},
    {MEMWARP_KEY(l1.max_reads_in_flight), "requests", 1, 65536, "Reads of L2 that an SM may have open"},
    {MEMWARP_KEY(l1.max_writes_in_flight), "requests", 1, 65536, "Writes to L2 that an SM may have unacknowledged"},
    {MEMWARP_KEY(l1.merged_stores), "stores", 0, 256, "For how many later stores of part of a sector L1 holds one back, so that they can join it", kAnyValue, kHasDefault},
    {MEMWARP_KEY(l1.merge_cycles), "SM cycles", 0, 10000, "How long it holds one at most", kAnyValue, kHasDefault},
    {MEMWARP_POLICY(l1.replacement, ReplacementPolicy, "What a full set evicts")},

    {MEMWARP_KEY(crossbar.gpcs), "", 1, 256, "Clusters of SMs that share a link. Follows sm.count unless set"},
    {MEMWARP_KEY(crossbar.latency_cycles), "L2 cycles", 0, 2000, "Between an SM and the near partition, one way"},
    {MEMWARP_KEY(crossbar.latency_spread_cycles), "L2 cycles", 0, 2000, "Between the nearest slice and the farthest, there and back"},
    {MEMWARP_KEY(crossbar.sm_read_bytes_per_cycle), "bytes per L2 cycle", 1, 4096, "Into one SM"},
    {MEMWARP_KEY(crossbar.sm_write_bytes_per_cycle), "bytes per L2 cycle", 1, 4096, "Out of one SM"},
    {MEMWARP_KEY(crossbar.sms_per_port), "", 1, 16, "SMs that share a port, as those of a TPC do. One can use the rates of those that are idle", kAnyValue, kHasDefault},
    {MEMWARP_KEY(crossbar.mask_bytes), "bytes", 0, 512, "What a write of part of a sector takes of the SM's port and of the slice besides its sectors", kAnyValue, kHasDefault},
    {MEMWARP_KEY(crossbar.merged_reads), "", 1, kMaxMergedReads, "Reads of one line by a GPC's SMs that one request to L2 can serve", kAnyValue, kHasDefault},
    {MEMWARP_KEY(crossbar.gpc_bytes_per_cycle), "bytes per L2 cycle", 1, 16384, "One GPC's link, each way"},
    {MEMWARP_KEY(crossbar.bridge_latency_cycles), "L2 cycles", 0, 2000, "Between two partitions, one way"},
    {MEMWARP_KEY(crossbar.bridge_bytes_per_cycle), "bytes per L2 cycle", 1, 65536, "Into each partition from the others. Follows l2.slices unless set"},

    {MEMWARP_KEY(l2.size), "bytes", 64 * kKiB, 4 * kGiB, "The total over all slices"},
    {MEMWARP_KEY(l2.clock_mhz), "MHz", 50, 20000, "L2 and crossbar clock. Follows sm.clock_mhz unless set"},
    {MEMWARP_KEY(l2.slices), "", 1, 4096, "The total over all partitions. Follows dram.bus_bits unless set"},
    {MEMWARP_KEY(l2.partitions), "", 1, 64, "A line that is read from a far one is copied to the near one"},
    {MEMWARP_KEY(l2.partition_mask), "address bits", 1 << 9, 0x1p48, "Their parity is a line's home among two partitions. Among more, l2.mapping deals out pieces the size of the lowest"},
    {MEMWARP_KEY(l2.ways), "", 1, 1024, "Lines per set"},
    {MEMWARP_KEY(l2.interleave_bytes), "bytes", 32, kMiB, "Consecutive bytes that stay in one slice", kPowerOfTwo},
    {MEMWARP_KEY(l2.fetch_bytes), "bytes", 16, kMaxLineBytes, "A miss reads the aligned pieces of this size that its sectors lie in. At most a line", kPowerOfTwo},
    {MEMWARP_KEY(l2.latency_cycles), "L2 cycles", 0, 2000, "Through one slice"},
    {MEMWARP_KEY(l2.read_bytes_per_cycle), "bytes per L2 cycle", 1, 4096, "Out of one slice"},
    {MEMWARP_KEY(l2.write_bytes_per_cycle), "bytes per L2 cycle", 1, 4096, "Into one slice"},
    {MEMWARP_KEY(l2.rewrite_cycles), "L2 cycles", 0, 1000, "Between two writes of one sector. The second holds its slice up"},
    {MEMWARP_KEY(l2.persisting_share), "", 0, 0.95, "The most of L2 that can be set aside for a persisting buffer"},
    {MEMWARP_KEY(l2.dirty_share), "", 0.01, 1, "The most of a set that may be dirty. Beyond it a line is written back, and stays", kAnyValue, kHasDefault},
    {MEMWARP_KEY(l2.partial_share), "", 0.01, 1, "The same for lines with partly written sectors", kAnyValue, kHasDefault},
    {MEMWARP_KEY(l2.atomic.integer_cycles), "L2 cycles", 0.25, 1000, "Between two integer atomics in one slice", kAnyValue, kHasDefault},
    {MEMWARP_KEY(l2.atomic.float_cycles), "L2 cycles", 0.25, 1000, "Between two floating-point ones", kAnyValue, kHasDefault},
    {MEMWARP_KEY(l2.atomic.sector_cycles), "L2 cycles", 0.25, 1000, "For each sector that an atomic updates", kAnyValue, kHasDefault},
    {MEMWARP_KEY(l2.atomic.fp64_sector_cycles), "L2 cycles", 0.25, 1000, "The same in fp64", kAnyValue, kHasDefault},
    {MEMWARP_POLICY(l2.replacement, ReplacementPolicy, "What a full set evicts")},
    {MEMWARP_POLICY(l2.mapping, MappingPolicy, "How addresses are dealt out to slices")},
    {MEMWARP_POLICY(l2.write_handling, WriteHandlingPolicy, "What becomes of a write")},
    {MEMWARP_POLICY(l2.prefetcher, PrefetcherPolicy, "What is fetched before it is asked for")},
    {MEMWARP_KEY(l2.prefetch_degree), "", 1, 64, "How far a prefetcher looks ahead", kAnyValue, kHasDefault},

    {MEMWARP_KEY(l3.size), "bytes", 0, 16 * kGiB, "A third level, with a bank before each channel of DRAM. 0 is none", kAnyValue, kHasDefault},
    {MEMWARP_KEY(l3.ways), "", 1, 1024, "Lines per set", kAnyValue, kHasDefault},
    {MEMWARP_KEY(l3.latency_cycles), "L2 cycles", 0, 2000, "From L2 through a bank and back", kAnyValue, kHasDefault},
    {MEMWARP_KEY(l3.bytes_per_cycle), "bytes per L2 cycle", 1, 4096, "Through one bank, reads and writes together", kAnyValue, kHasDefault},
    {MEMWARP_POLICY(l3.replacement, ReplacementPolicy, "What a full set evicts")},

    {MEMWARP_KEY(dram.size), "bytes", kMiB, 4096 * kGiB, "Capacity"},
    {MEMWARP_KEY(dram.bus_bits), "bits", 8, 65536, "Data pins over all channels"},
    {MEMWARP_KEY(dram.data_rate_gbps), "Gb/s", 0.1, 200, "Per pin"},
    {MEMWARP_KEY(dram.channel_bits), "bits", 8, 1024, "Data pins per channel"},
    {MEMWARP_KEY(dram.banks), "", 1, 1024, "Per channel"},
    {MEMWARP_KEY(dram.bank_groups), "", 1, 64, "Per channel"},
    {MEMWARP_KEY(dram.row_bytes), "bytes", 256, 64 * kKiB, "One open row", kPowerOfTwo},
    {MEMWARP_KEY(dram.interleave_bytes), "bytes", 32, kMiB, "Consecutive bytes that stay in one channel", kPowerOfTwo},
    {MEMWARP_KEY(dram.queue_depth), "requests", 1, 1024, "Reads, and writes, that a controller chooses among"},
    {MEMWARP_KEY(dram.write_batch), "requests", 1, 1024, "Writes collected before the bus turns round"},
    {MEMWARP_KEY(dram.controller_ns), "ns", 0, 5000, "From L2 to the DRAM pins and back"},
    {MEMWARP_KEY(dram.activate_ns), "ns", 0, 1000, "Opening a row (tRCD)"},
    {MEMWARP_KEY(dram.precharge_ns), "ns", 0, 1000, "Closing a row (tRP)"},
    {MEMWARP_KEY(dram.read_ns), "ns", 0, 1000, "From a read command to its data (tCL)"},
    {MEMWARP_KEY(dram.row_cycle_ns), "ns", 0, 1000, "Between two activations of one bank (tRC)"},
    {MEMWARP_KEY(dram.activate_gap_ns), "ns", 0, 1000, "Between two activations in one channel (tRRD)"},
    {MEMWARP_KEY(dram.turnaround_ns), "ns", 0, 1000, "Idle bus at each change between reading and writing"},
    {MEMWARP_KEY(dram.refresh_interval_ns), "ns", 100, 1e6, "Between two refresh commands of a channel, each for its next bank"},
    {MEMWARP_KEY(dram.refresh_share), "", 0, 0.5, "The part of each interval in which the whole channel pauses"},
    {MEMWARP_KEY(dram.bank_refresh_ns), "ns", 0, 1e4, "How long the refreshed bank stays closed"},
    {MEMWARP_KEY(dram.ecc), kSwitch, 0, 1, "Whether DRAM has check bits, so that a partly written sector must be read before it is written", kAnyValue, kHasDefault},
    {MEMWARP_POLICY(dram.mapping, MappingPolicy, "How addresses are dealt out to channels, and rows to banks")},
    {MEMWARP_POLICY(dram.scheduler, DramSchedulerPolicy, "Which waiting request a channel serves next")},

    {MEMWARP_KEY(launch.overhead_ns), "ns", 0, 1e6, "The part of a launch's duration in which no block runs"},
    {MEMWARP_KEY(launch.cold_ns), "ns", 0, 1e6, "What it takes longer if its code and parameters are not in L2", kAnyValue, kHasDefault},
    {MEMWARP_KEY(launch.page_walk_ns), "ns", 0, 1e6, "And again longer, for the page tables of each 2 MiB that it then fetches or writes", kAnyValue, kHasDefault},
    {MEMWARP_KEY(launch.max_page_walks), "", 0, 1e6, "How many of those hold it up, before the rest are hidden behind its work", kAnyValue, kHasDefault},
    {MEMWARP_KEY(launch.kept_pages), "", 0, 1e6, "Pages of 2 MiB that the TLBs keep from one launch of a kernel to the next", kAnyValue, kHasDefault},
    {MEMWARP_KEY(launch.warm_page_walk_ns), "ns", 0, 1e6, "What each further page costs a launch that is not cold", kAnyValue, kHasDefault},
    {MEMWARP_KEY(launch.gap_ns), "ns", 0, 1e6, "Between two launches of one stream"},
    {MEMWARP_KEY(launch.block_interval_ns), "ns", 0, 1000, "Between two blocks handed out, over the whole GPU"},
    {MEMWARP_KEY(launch.block_latency_cycles), "SM cycles", 0, 1e5, "From a block's end to the start of its successor"},
    {MEMWARP_KEY(launch.warp_interval_cycles), "SM cycles", 0, 1000, "Between two warps started on one SM"},
    {MEMWARP_KEY(launch.store_drain_cycles), "SM cycles", 0, 1e4, "From a warp's last global store until it can exit"},

    {MEMWARP_KEY(compression.granted), kSwitch, 0, 1, "Whether a request for compressible memory is granted"},
    {MEMWARP_KEY(compression.algorithms), kNames, 0, 0, "Each unit takes the best of these"},
    {MEMWARP_KEY(compression.unit_bytes), "bytes", 32, kMaxLineBytes, "What is compressed as one: a sector to a line. Follows line_bytes unless set", kPowerOfTwo},
    {MEMWARP_KEY(compression.ratios), "list", 1, 32, "Those at which a unit can be stored. Each must leave a whole count of sectors"},
    {MEMWARP_KEY(compression.latency_cycles), "L2 cycles", 0, 2000, "Decompressing a unit"},
    {MEMWARP_KEY(compression.metadata_bits), "bits", 0, 64, "In DRAM for each unit, to say how it is stored"},
    {MEMWARP_KEY(compression.metadata_cache_size), "bytes", 0, 64 * kMiB, "The total over all slices. With 0, each keeps only its last fetch"},
    {MEMWARP_KEY(compression.kernel_writes), kSwitch, 0, 1, "Whether what kernels write is compressed, and not only copies from the host"},
    {MEMWARP_KEY(compression.in_l2), kSwitch, 0, 1, "Whether units stay compressed in L2 and between its partitions"},
    {MEMWARP_KEY(compression.to_sm), kSwitch, 0, 1, "If they do, whether reads also cross to the SM compressed", kAnyValue, kHasDefault},
    {MEMWARP_KEY(compression.l2_capacity_gain), "", 1, 4, "With in_l2, how many lines L2 has tags for in the room of one"},

    {MEMWARP_KEY(energy.idle_watts), "W", 0, 5000, "The board's power while it is awake and does nothing"},
    {MEMWARP_KEY(energy.uncertainty), "", 0, 1, "The share by which a launch's energy may be off"},
    {MEMWARP_KEY(energy.instruction_pj.integer), "pJ", 0, 1e6, "A warp instruction of no other kind"},
    {MEMWARP_KEY(energy.instruction_pj.fp16), "pJ", 0, 1e6, "An fp16 or bf16 warp instruction"},
    {MEMWARP_KEY(energy.instruction_pj.fp32), "pJ", 0, 1e6, "An fp32 warp instruction, or an integer multiply-add"},
    {MEMWARP_KEY(energy.instruction_pj.fp64), "pJ", 0, 1e6, "An fp64 warp instruction"},
    {MEMWARP_KEY(energy.instruction_pj.shared), "pJ", 0, 1e6, "A shared or constant access or a shuffle, without its wavefronts"},
    {MEMWARP_KEY(energy.instruction_pj.global), "pJ", 0, 1e6, "A global or local access, without its bytes"},
    {MEMWARP_KEY(energy.tensor_pj_per_mac), "pJ", 0, 1e3, "A dense fp16 multiply-add, or the work that takes as long"},
    {MEMWARP_KEY(energy.shared_wavefront_pj), "pJ", 0, 1e6, "A wavefront of shared memory"},
    {MEMWARP_KEY(energy.l1_pj_per_byte), "pJ", 0, 1e4, "A byte of a sector that is looked up in L1"},
    {MEMWARP_KEY(energy.l2.request_pj), "pJ", 0, 1e6, "A request to L2, without its bytes"},
    {MEMWARP_KEY(energy.l2.read_pj_per_byte), "pJ", 0, 1e4, "A byte out of L2 and over the crossbar"},
    {MEMWARP_KEY(energy.l2.write_pj_per_byte), "pJ", 0, 1e4, "A byte over the crossbar and into L2"},
    {MEMWARP_KEY(energy.dram.request_pj), "pJ", 0, 1e6, "A read of DRAM, without its bytes"},
    {MEMWARP_KEY(energy.dram.read_pj_per_byte), "pJ", 0, 1e4, "A byte of a stream out of DRAM, with the controller"},
    {MEMWARP_KEY(energy.dram.write_pj_per_byte), "pJ", 0, 1e4, "A byte of a stream into DRAM, with the controller"},
    {MEMWARP_KEY(energy.activation_pj), "pJ", 0, 1e6, "Opening a row, beyond the once that a stream needs"},

    {MEMWARP_KEY(host_link_gb_per_s), "GB/s", 0.01, 1e5, "From the host to the GPU, such as over PCIe"},
    {MEMWARP_KEY(host_link_latency_ns), "ns", 0, 1e6, "What a kernel's read of host memory takes longer than one of DRAM", kAnyValue, kHasDefault},
    {MEMWARP_KEY(host.size), "bytes", 0, 0x1p50, "Host memory that is free for what does not fit the GPU"},
    {MEMWARP_KEY(host.gb_per_s), "GB/s", 0.01, 1e5, "Reading host memory"},
    {MEMWARP_KEY(ssd.size), "bytes", 0, 0x1p50, "Storage that is free for what does not fit the host either"},
    {MEMWARP_KEY(ssd.gb_per_s), "GB/s", 0.01, 1e5, "Reading that storage"},
});
// clang-format on

std::string format_value(const ConfigKey& key, double value) {
  if (key.unit == "bytes") return format_exact_bytes(static_cast<uint64_t>(value));
  if (key.unit == "address bits") return fmt::format("{:#x}", static_cast<uint64_t>(value));
  return fmt::format("{:.10g}", value);
}

std::optional<double> parse_value(const ConfigKey& key, std::string_view text) {
  if (key.unit != "bytes") return parse_number(text);
  const auto bytes = parse_bytes(key.with_exact_units(text));
  return bytes ? std::optional(static_cast<double>(*bytes)) : std::nullopt;
}

/// Parses and checks one value of a key into a field of any type.
struct Setter {
  const ConfigKey& key;
  std::string_view text;
  std::string_view place;

  [[noreturn]] void fail(std::string_view expected) const {
    throw InputError("{}: {} is '{}', but must be {}", place, key.name, text, expected);
  }

  template <class T>
  void operator()(T* field) const {
    const std::optional<double> value = parse_value(key, text);
    if (!value || (std::is_integral_v<T> && *value != std::floor(*value)))
      fail(key.unit == "bytes"     ? "a size such as 64 or 72MiB"
           : std::is_integral_v<T> ? "a whole number"
                                   : "a number");
    if (*value < key.minimum || *value > key.maximum ||
        (key.power_of_two && *value != std::exp2(std::ilogb(*value))))
      throw InputError("{}: {} is {}, but must be {}", place, key.name, text, key.range_text());
    *field = static_cast<T>(*value);
  }

  void operator()(bool* field) const {
    const std::optional<bool> value = parse_switch(text);
    if (!value) fail(key.range_text());
    *field = *value;
  }

  void operator()(std::string* field) const {
    *field = lower_case(text);
    if (find_compressor(*field) == nullptr) fail(key.range_text());
  }

  void operator()(PolicyName* field) const {
    const std::vector<PolicyLabel> known = key.policies();
    const auto found = std::ranges::find(known, lower_case(text), &PolicyLabel::name);
    if (found == known.end()) fail(key.range_text());
    *field = found->name;
  }

  template <class T>
  void operator()(std::vector<T>* field) const {
    const std::vector<std::string> items = split_list(text);
    if (items.empty()) fail(key.range_text());
    field->assign(items.size(), {});
    for (size_t index = 0; index < items.size(); ++index) Setter{key, items[index], place}(&(*field)[index]);
  }
};

struct Printer {
  const ConfigKey& key;

  template <class T>
  std::string operator()(T* field) const {
    return format_value(key, static_cast<double>(*field));
  }
  std::string operator()(bool* field) const { return *field ? "yes" : "no"; }
  std::string operator()(PolicyName* field) const { return std::string(*field); }
  template <class T>
  std::string operator()(std::vector<T>* field) const {
    return fmt::format("{}", fmt::join(*field, "+"));
  }
};

}  // namespace

void ConfigKey::set(GpuConfig& config, std::string_view text, std::string_view place) const {
  std::visit(Setter{*this, text, place}, field(config));
}

std::string ConfigKey::with_exact_units(std::string_view text) const {
  // Only the makers of drives count in thousands.
  if (unit != "bytes" || name == "ssd.size") return std::string(text);
  std::string exact;
  for (size_t at = 0; at < text.size(); ++at) {
    exact += text[at];
    const std::string next = lower_case(text.substr(at, 2));
    if (next == "kb" || next == "mb" || next == "gb") exact += 'i';
  }
  return exact;
}

std::string ConfigKey::text(const GpuConfig& config) const {
  // The field is only read.
  return std::visit(Printer{*this}, field(const_cast<GpuConfig&>(config)));
}

std::string ConfigKey::range_text() const {
  if (unit == kSwitch) return "yes or no";
  if (policies != nullptr) return "one of " + join(names_of(policies()));
  if (unit == kNames) return "some of " + join(compressor_names());
  return fmt::format("{}{} to {}", power_of_two ? "a power of two, " : "", format_value(*this, minimum),
                     format_value(*this, maximum));
}

std::span<const ConfigKey> config_keys() { return kKeys; }

bool has_default_policies(const GpuConfig& config) {
  const GpuConfig defaults;
  return std::ranges::all_of(kKeys, [&](const ConfigKey& key) {
    return key.policies == nullptr || key.text(config) == key.text(defaults);
  });
}

const ConfigKey& find_config_key(std::string_view name, std::string_view place) {
  for (const ConfigKey& key : kKeys) {
    if (key.name == name) return key;
  }
  std::vector<std::string> names{"base", "name", "description", "fitted_to"};
  for (const ConfigKey& key : kKeys) names.emplace_back(key.name);
  throw InputError("{}: unknown config key '{}'{}", place, name, suggest(name, names));
}

std::vector<std::string> config_values(const GpuConfig& config, bool with_energies) {
  std::vector<std::string> values;
  for (const ConfigKey& key : config_keys()) {
    if (with_energies || !key.name.starts_with("energy.")) values.push_back(key.text(config));
  }
  return values;
}

}  // namespace memwarp
