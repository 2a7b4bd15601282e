#include <fmt/format.h>
#include <cstdint>
#include <string>
#include <utility>
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;
constexpr const char* kLoadSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kStoreSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum";
constexpr const char* kLoadConflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum";

nlohmann::json metrics(const Sandbox& sandbox, const std::string& command) {
  return sandbox.json(command)["runs"][0]["launches"][0]["metrics"];
}

std::string accel_sim_kernel(int version, bool has_lines) {
  std::string text = fmt::format(
      "-kernel name = _Z1kPf\n-grid dim = (1,1,1)\n-block dim = (32,1,1)\n-shmem = 4096\n-nregs = 8\n-binary "
      "version = 86\n-shmem base_addr = 0x7e0000000000\n"
      "-local mem base_addr = 0x7e1000000000\n-accelsim tracer version = {}\n{}\n#traces format = "
      "x\n\n#BEGIN_TB\nthread block = 0,0,0\nwarp = 0\ninsts = 6\n",
      version, has_lines ? "-enable lineinfo = 1\n" : "");
  for (const char* line :
       {"0000 ffffffff 1 R2 IMAD 2 R0 R1 0", "0010 ffffffff 1 R4 LDG.E.64 1 R2 8 1 0x7f0000000000 8",
        "0020 00000007 1 R6 LDG.E 1 R2 4 2 0x7f0000001000 64 -32",
        "0030 ffffffff 1 R7 LD.E 1 R2 4 1 0x7e0000000000 128",
        "0040 00000005 0 STG.E 2 R2 R4 4 0 0x7f0000002000 0x7f0000003000", "0050 ffffffff 0 EXIT 0 0"})
    text += fmt::format("{}{}{}{}\n", version < 3 ? "0 0 0 0 " : "", has_lines ? "7 " : "", line,
                        version >= 5 ? " 0" : "");
  return text + "#END_TB\n";
}

TEST(ForeignTraces, EveryVersionOfAccelSimsGivesTheSameCounts) {
  const Sandbox sandbox;
  sandbox.write("t/kernelslist.g", "MemcpyHtoD,0x00007f0000000000,16384\nkernel-1.traceg\n");
  for (const auto& [version, has_lines] :
       {std::pair{2, false}, {3, false}, {4, true}, {5, false}, {5, true}}) {
    sandbox.write("t/kernel-1.traceg", accel_sim_kernel(version, has_lines));
    if (version == 5 && has_lines) {
      ASSERT_EQ(sandbox.shell("xz t/kernel-1.traceg").status, 0);
    }
    const auto found = metrics(sandbox, "replay t");
    EXPECT_EQ(found["smsp__inst_executed.sum"], 6) << version;
    EXPECT_EQ(found[kLoadSectors], 8 + 3);
    EXPECT_EQ(found[kStoreSectors], 2);
    EXPECT_EQ(found[kLoadConflicts], 31);
  }
  std::string whole = accel_sim_kernel(5, false);
  sandbox.write("t/kernel-1.traceg", std::string(whole).replace(whole.find("E.64"), 4, "E.256"));
  EXPECT_THAT(sandbox.memwarp("replay t").err, HasSubstr("not modelled"));
  sandbox.write("t/kernel-1.traceg", whole.substr(0, whole.find("0x7f0000003000")));
  EXPECT_THAT(sandbox.memwarp("replay t").err, testing::ContainsRegex("kernel-1.traceg:[0-9]+:"));
}

TEST(ForeignTraces, AnExportedTraceReadsBackWithItsCounts) {
  const Sandbox sandbox;
  for (const char* workload :
       {"transpose --set rows=128 --set cols=96", "spmv --set rows=200 --set cols=300"}) {
    const auto original =
        metrics(sandbox, fmt::format("run {} --save-trace out --trace-format accel-sim", workload));
    const auto replayed = metrics(sandbox, "replay out/kernelslist.g");
    for (const char* name : {"smsp__inst_executed.sum", kLoadSectors, kStoreSectors, kLoadConflicts})
      EXPECT_EQ(replayed[name], original[name]) << name;
  }
}

TEST(ForeignTraces, InAnExportNoStoreWritesARegisterAndEveryLaneExits) {
  const Sandbox sandbox;
  for (const char* workload :
       {"transpose --set rows=32 --set cols=32", "gemv --set rows=8 --set cols=4096"}) {
    sandbox.json(fmt::format("run {} --gpu rtx3090 --save-trace out --trace-format accel-sim", workload));
    const std::vector<std::string> lines = split(sandbox.read("out/kernel-1.traceg"), '\n');
    EXPECT_THAT(lines, testing::Contains(testing::HasSubstr(" 0 STS ")));
    for (const std::string& line : lines) {
      EXPECT_THAT(line, testing::Not(testing::ContainsRegex("R[0-9]+ ST[SG]")));
      if (line.find("EXIT") == std::string::npos) continue;
      EXPECT_THAT(line, testing::HasSubstr(" ffffffff "));
    }
  }
}

TEST(ForeignTraces, MemTraceIsFoundAmongAProgramsOutput) {
  std::string text =
      "hello\nMEMTRACE: CTX 0x1 - LAUNCH - Kernel pc 0x2 - Kernel name copy(float*) - grid launch id 0 - "
      "grid size 2,1,1 - block size 32,1,1 - nregs 8 - shmem 0 - cuda stream id 0\n";
  for (const int block : {1, 0}) {
    text +=
        fmt::format("50%MEMTRACE: CTX 0x1 - grid_launch_id 0 - CTA {},0,0 - warp 9 - LDG.E.128 - ", block);
    for (uint64_t lane = 0; lane < 32; ++lane)
      text += fmt::format("{:#018x} ", lane < 10 ? 0x7f0000000000 + uint64_t{4096} * block + 16 * lane : 0);
    text += "\n";
  }
  const Sandbox sandbox;
  sandbox.write("log.txt", text);
  const auto run = sandbox.json("replay log.txt")["runs"][0];
  EXPECT_EQ(run["launches"][0]["kernel"], "copy");
  EXPECT_EQ(run["launches"][0]["metrics"][kLoadSectors], 10);
  EXPECT_THAT(run["warnings"].dump(), HasSubstr("estimate"));
}

TEST(ForeignTraces, EachWarpOfAMemTraceHasLocalMemoryOfItsOwn) {
  std::string text;
  for (const int warp : {0, 1, 2}) {
    text += fmt::format("MEMTRACE: CTX 0x1 - grid_launch_id 0 - CTA 0,0,0 - warp {} - {} - ", warp,
                        warp < 2 ? "LDL" : "LD.E");
    for (int lane = 0; lane < 32; ++lane) text += "0xfffcf0 ";
    text += "\n";
  }
  const Sandbox sandbox;
  sandbox.write("log.txt", text);
  const auto run = sandbox.json("replay log.txt")["runs"][0];
  EXPECT_GE(run["launches"][0]["metrics"]["dram__bytes_read.sum"], 2 * 128 + 32);
  EXPECT_THAT(run["warnings"].dump(), HasSubstr("LD.E are taken to be global"));
}

TEST(ExecSlow, AnExportMayHaveMoreLaunchesThanFilesCanBeOpen) {
  const Sandbox sandbox;
  sandbox.write("k.cu", "__global__ void k() {} int main() { for (int n = 0; n < 100; ++n) k<<<1, 1>>>(); }");
  const Outcome outcome =
      sandbox.shell("ulimit -n 64; memwarp exec k.cu --save-trace out --trace-format accel-sim");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(std::distance(fs::directory_iterator(sandbox.path("out")), {}), 101);
}

TEST(ForeignTraces, CsvRowsFormRequestsHoweverTheFileWasSaved) {
  const Sandbox sandbox;
  std::string plain = "address\n";
  std::string saved = "\xef\xbb\xbf\"Op\";Address;SPACE\r\n";
  for (int row = 0; row < 64; ++row) {
    plain += fmt::format("{}\n", 8 * row);
    saved += fmt::format("Load;{:#x};{}\r\n", 8 * row, row < 32 ? "global" : "Shared");
  }
  sandbox.write("plain.csv", plain);
  sandbox.write("saved.csv", saved);
  EXPECT_EQ(metrics(sandbox, "replay plain.csv")[kLoadSectors], 16);
  EXPECT_EQ(metrics(sandbox, "replay saved.csv")[kLoadSectors], 8);
  EXPECT_EQ(metrics(sandbox, "replay saved.csv")[kLoadConflicts], 1);
  sandbox.write("floats.csv", "address\n0e+00\n3.2E+01\n1.048576000000000000e+06\n1048576\n");
  EXPECT_EQ(metrics(sandbox, "replay floats.csv")[kLoadSectors], 3);
  sandbox.write("nul.csv", std::string("address\n1") + '\0' + "2\n");
  EXPECT_THAT(sandbox.memwarp("replay nul.csv").err, HasSubstr("nul.csv:2: address is '1?2'"));
  sandbox.write("rounded.csv", "address\n1.40737E+14\n");
  EXPECT_THAT(sandbox.memwarp("replay rounded.csv").err,
              HasSubstr("rounded.csv:2: address is '1.40737e+14', which may"));
  sandbox.write("bad.csv", "address\n4\n6\n");
  EXPECT_THAT(sandbox.memwarp("replay bad.csv").err, HasSubstr("bad.csv:3: the address is no multiple"));
}

TEST(ForeignPtx, OlderAndNewerVersionsThanTheToolkitsRun) {
  const Sandbox sandbox;
  for (const char* header : {".version 4.0\n.target sm_30", ".version 99.0\n.target sm_80"}) {
    sandbox.write("k.ptx",
                  std::string(header) +
                      "\n.address_size 64\n.visible .entry k(.param .u64 .ptr .global .align 1 p) {\n"
                      ".reg .b64 a; ld.param.u64 a, [p]; st.global.u32 [a], 1; ret; }\n");
    EXPECT_EQ(metrics(sandbox, "run k.ptx --grid 1 --block 1 --arg 'p=i32[1]'")[kStoreSectors], 1);
  }
}

}  // namespace

}  // namespace memwarp::test
