#include <deque>
#include <future>
#include <mutex>

#include "apps/cli/command_line.hpp"
#include "apps/report/utf8.hpp"
#include "common/interrupt.hpp"
#include "python/bindings.hpp"
#include "python/own_kernel.hpp"
#include "python/task.hpp"

namespace memwarp {
namespace {

/// A command's words, and what Python gives beside them.
struct Call {
  void amend(Plan& plan) const {
    if (!gpus.empty()) plan.gpus = gpus;
    if (source) plan.launch.text = source;
    if (keys.empty()) return;
    plan.varied_keys = keys;
    plan.cases.clear();
    for (const std::vector<std::string>& values : points) {
      Case& one = plan.cases.emplace_back();
      for (size_t axis = 0; axis < keys.size(); ++axis) one.settings.push_back({keys[axis], values.at(axis)});
    }
  }

  std::vector<std::string> words;
  std::vector<std::string> gpus;
  std::vector<std::string> keys;
  std::vector<std::vector<std::string>> points;
  std::optional<std::string> source;
  bool has_arguments = false;  ///< Whether Python is to be asked for those of each case.
  bool wants_html = false;
};

/// Only the thread that called runs Python. The work leaves its questions here, and in the end its answer.
class Exchange {
 public:
  HostArguments ask(size_t case_index, Task::Link& link) {
    std::unique_lock lock(mutex_);
    std::future<HostArguments> reply = questions_.emplace_back(case_index, Reply()).second.get_future();
    lock.unlock();
    link.wake();
    while (reply.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) throw_if_interrupted();
    return reply.get();
  }

  std::optional<size_t> question() {
    const std::scoped_lock lock(mutex_);
    return questions_.empty() ? std::nullopt : std::optional(questions_.front().first);
  }

  void reply(HostArguments arguments) {
    const std::scoped_lock lock(mutex_);
    questions_.front().second.set_value(std::move(arguments));
    questions_.pop_front();
  }

  Answer answer;

 private:
  using Reply = std::promise<HostArguments>;

  std::mutex mutex_;
  std::deque<std::pair<size_t, Reply>> questions_;
};

void run_call(const Call& call, Exchange& exchange, Task::Link& link) {
  const auto with_arguments = [&](const Plan& plan, size_t case_index,
                                  const std::vector<Assignment>& settings) {
    return
        [&, path = plan.workload, launch = plan.launch, case_index, settings](const BuildContext& context) {
          return own_workload(path, launch, settings, exchange.ask(case_index, link), context);
        };
  };
  const auto amend = [&](Plan& plan) {
    call.amend(plan);
    if (call.has_arguments) plan.own_workload = with_arguments;
  };
  const Caller caller{[&](double share) { link.report(share); }, amend, call.wants_html};
  exchange.answer = run_command(call.words, &caller);
  exchange.answer.write_reports(false);
}

class RunningCommand {
 public:
  explicit RunningCommand(const Call& call)
      : task([call, exchange = exchange](Task::Link& link) { run_call(call, *exchange, link); }) {}

  std::shared_ptr<Exchange> exchange = std::make_shared<Exchange>();
  Task task;
};

auto report_of(Answer::Report Answer::* kind) {
  return [kind](const RunningCommand& command) {
    const Answer::Report& report = command.exchange->answer.*kind;
    return report ? valid_utf8(report()) : "";
  };
}

}  // namespace

void bind_commands(nb::module_& module) {
  using Words = std::vector<std::string>;
  nb::class_<Call>(module, "Call")
      .def(nb::init<Words, Words, Words, std::vector<Words>, std::optional<std::string>, bool, bool>(),
           nb::kw_only(), nb::arg("words"), nb::arg("gpus"), nb::arg("keys"), nb::arg("points"),
           nb::arg("source").none(), nb::arg("has_arguments"), nb::arg("wants_html"));
  nb::class_<RunningCommand>(module, "Command")
      .def(nb::init<const Call&>())
      .def_ro("task", &RunningCommand::task)
      .def("question", [](const RunningCommand& command) { return command.exchange->question(); })
      .def("reply",
           [](const RunningCommand& command, const HostArguments& given) { command.exchange->reply(given); })
      .def("messages",
           [](const RunningCommand& command) {
             auto messages = command.exchange->answer.messages;
             for (auto& [severity, text] : messages) text = valid_utf8(text);
             return messages;
           })
      .def("json", report_of(&Answer::json))
      .def("text", report_of(&Answer::text))
      .def("html", report_of(&Answer::html));
}

}  // namespace memwarp
