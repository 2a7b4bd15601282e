#include <string>
#include <utility>

#include <gmock/gmock.h>
#include "common/text.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

class HtmlSlow : public testing::Test {
 protected:
  void SetUp() override {
    if (sandbox.shell("chromium --version").status != 0) GTEST_SKIP() << "Chromium is not installed";
  }

  /// Opens the report in a browser, uses all its controls, and returns what the driver found.
  std::string browse(const std::string& command) const {
    const Outcome made = sandbox.memwarp(command + " --html r.html");
    EXPECT_EQ(made.status, 0) << made.err;
    sandbox.write("r.html", sandbox.read("r.html") + "<script>" +
                                read_text_file(source_path("tests/apps/use_controls.js"), 1 << 20) +
                                "</script>");
    const Outcome opened = open_page();
    for (const std::string& line : split(opened.err, '\n'))
      EXPECT_THAT(line, testing::Not(HasSubstr(":CONSOLE"))) << command;
    const size_t title = opened.out.find("<title>");
    return opened.out.substr(title + 7, opened.out.find("</title>") - title - 7);
  }

  Outcome open_page() const {
    return sandbox.shell(
        "chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
        "--user-data-dir=profile --enable-logging=stderr --dump-dom \"file://$PWD/r.html\"");
  }

  Sandbox sandbox;
};

TEST_F(HtmlSlow, EveryControlWorksAndNamesStayText) {
  sandbox.write("<script>.cu",
                "// </script><img src=x>\n" + read_text_file(source_path("examples/transpose.cu"), 1 << 20));
  const std::string kernel =
      "'<script>.cu' --grid 8,8 --block 32,8 --arg 'in=f32[65536]' --arg 'out=f32[65536]' --arg n=i32:256 ";
  EXPECT_THAT(browse("run " + kernel + "--compare-compression --set 'gpu.name=<img src=x>'"),
              testing::MatchesRegex("used [2-9][0-9] controls; saw the name"));
  EXPECT_THAT(browse("sweep " + kernel + "--vary WIDTH=32,33 --vary shared=0,1MiB --gpu a40,h100"),
              testing::MatchesRegex("used [0-9]{3} controls; saw the name"));
}

TEST_F(HtmlSlow, TheOtherKindsOfReportOpen) {
  sandbox.write("config.json",
                R"({"model_type": "gpt2", "n_embd": 256, "n_layer": 2, "n_head": 4, "vocab_size": 512})");
  for (const char* command :
       {"explain 'tid * 3' --bytes 8", "explain 'tid * 32' --space shared", "run attention --set context=64",
        "llm . --set context=8",
        "tune gemv --set rows=64 --set cols=512 --vary format=int4,int8 --vary block=32,64"})
    EXPECT_THAT(browse(command), testing::StartsWith("used "));
}

TEST_F(HtmlSlow, ValidationPlotsEachPointAndNamesStayText) {
  const std::string command = "validate --gpu a40 --rows-of a40 --set 'gpu.name=</script><img src=x>'";
  EXPECT_EQ(browse(command), "used 1 controls; saw the name");
  const std::string page = open_page().out;
  size_t marks = 0;
  for (size_t at = page.find("<main"); (at = page.find(", predicted ", at + 1)) < page.find("</main>");)
    ++marks;
  EXPECT_EQ(marks, sandbox.json(command)["points"].size());
}

TEST_F(HtmlSlow, APointWithAWrongOutputIsNotPlotted) {
  sandbox.write("k.cu", "__global__ void k(int* out) { *out = VALUE; }");
  sandbox.write("w.yaml",
                R"({source: k.cu, parameters: {VALUE: 1}, buffers: {out: "i32[1]"}, expect: {out: "i32[1]:1"},
                              launches: [{grid: 1, block: 1, arguments: [out]}]})");
  EXPECT_EQ(sandbox.memwarp("sweep w.yaml --vary VALUE=1,2 --html r.html").status, 1);
  EXPECT_THAT(open_page().out, testing::AllOf(HasSubstr("VALUE=1: "), testing::Not(HasSubstr("VALUE=2: "))));
}

TEST_F(HtmlSlow, ASweepSaysWhatMakesItsPointsUnlike) {
  const auto page_of = [&](const std::string& command) {
    sandbox.memwarp(command + " --html r.html");
    const std::string page = open_page().out;
    return page.substr(page.find("<main"), page.find("</main>") - page.find("<main"));
  };
  EXPECT_THAT(page_of("sweep copy --vary elements=64,128"), HasSubstr("did different work"));
  EXPECT_THAT(page_of("sweep copy --gpu a40 --set elements=262144 --vary gpu.l2.size=768KiB,6MiB"),
              HasSubstr("What is left dirty"));
  EXPECT_THAT(page_of("tune copy --set elements=32 --vary gpu.l2.size=36MiB,72MiB"), HasSubstr("A tie"));

  nlohmann::json report = sandbox.json("sweep copy --set elements=64 --vary block=32,64");
  report["runs"][1]["hazards"] = {{{"kind", "race"}, {"path", "k.cu"}, {"line", 3}}};
  sandbox.write("r.json", report.dump());
  EXPECT_THAT(page_of("merge r.json"), HasSubstr("can be wrong: block=64."));
}

TEST(Reports, AFileNamedLikeAFormulaStaysTextInCsv) {
  const Sandbox sandbox;
  sandbox.write("=1+1.cu", "__global__ void k() {}");
  EXPECT_THAT(sandbox.memwarp("run =1+1.cu --grid 1 --block 1 --csv -").out, HasSubstr(",\"'=1+1.cu\","));
}

TEST(Reports, TheTimelineHasEachBlockWithinItsLaunch) {
  const Sandbox sandbox;
  const double time_us =
      sandbox.json("run copy --set elements=262144 --timeline t.json")["runs"][0]["time_us"];
  int blocks = 0;
  double read_bytes = 0;
  std::pair<double, double> rate;
  const nlohmann::json timeline = nlohmann::json::parse(sandbox.read("t.json"));
  for (const nlohmann::json& event : timeline["traceEvents"]) {
    if (event["ph"] == "X" && event["tid"] != 0) {
      ++blocks;
      EXPECT_LE(event["ts"].get<double>() + event["dur"].get<double>(), time_us + 1e-9);
    }
    if (event["name"] != "DRAM read GB/s") continue;
    read_bytes += 1000 * rate.second * (event["ts"].get<double>() - rate.first);
    rate = {event["ts"], event["args"]["value"]};
  }
  EXPECT_EQ(blocks, 1024);
  EXPECT_NEAR(read_bytes, 1 << 20, 100);
}

}  // namespace

}  // namespace memwarp::test
