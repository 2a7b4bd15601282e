#pragma once

#include "traces/ptx/compile/compiler.hpp"
#include "traces/ptx/lower/ir.hpp"
#include "traces/ptx/sass/machine_code.hpp"

/// The steps from decoded PTX to what is executed and timed, one file each. lower() runs them in this order.
namespace memwarp::ptx {

/// For hazards: tells each access which shared variable its address comes from, where that is certain.
void find_shared_arrays(Unit& unit);
/// Joins straight-line blocks and bypasses empty ones.
void simplify_control_flow(Unit& unit);
/// Orders the blocks for reconvergence (see Program) and drops those that cannot be reached.
void order_blocks(Unit& unit);
/// Removes moves, repeated work, constant offsets, parameter loads and whatever is then unused.
void fold(Unit& unit, uint64_t constant_space_bytes);
/// Unrolls the counted loops that ptxas has. Returns whether it did; the passes above must then run again.
bool unroll_loops(Unit& unit, const MachineCode& code);
/// Turns neighbouring shared-memory accesses into wider ones, where their alignment can be proved.
void merge_shared_accesses(Unit& unit);
/// Replaces the branches that ptxas has done away with by guards.
void predicate_branches(Unit& unit, const MachineCode& code);
/// Makes a loop of each shared atomic that ptxas does by compare-and-swap.
void retry_atomics(Unit& unit, const MachineCode& code);
/// Ends a block at each `__syncwarp`, and before a shuffle that may be matched in another arm, so that lanes
/// can wait there.
void split_at_warp_barriers(Unit& unit);
/// Adds what keeps return addresses, and the registers of callers that may be re-entered.
void link_calls(Unit& unit);

/// For hazards: finds the parameters and variables that global writes go through.
void find_written_pointers(Unit& unit);
/// For hazards: says what each instruction does to memory, and adds what tells of stores and meetings of
/// lanes.
void describe_sites(Unit& unit, Program& program);
/// For hazards: adds what follows the sums of a `wgmma` from register to register.
void watch_sums(Unit& unit, Program& program);

/// Where a loop polls, adds what tells a wait from work, and what records whom it waits for.
void mark_waits(Unit& unit, Program& program);
/// Gives each block ptxas's own instructions, in their order and with their registers, and adds the spills.
void adopt_machine_code(Unit& unit, const MachineCode& code, Program& program);
/// Where those are not known, gives it its nodes' costs.
void estimate_instructions(Unit& unit, Program& program);
/// From the most values that are live at once, for where there is no ptxas to ask.
int estimate_registers(Unit& unit);
/// Allocates rows and writes the operations to execute and the instructions to time.
void emit(Unit& unit, Program& program);

}  // namespace memwarp::ptx
