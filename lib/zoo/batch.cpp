#include "zoo/batch.h"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "base/text.h"
#include "io/paths.h"
#include "io/staged_model.h"
#include "report/json_report.h"
#include "zoo/fields.h"
#include "zoo/mirror.h"
#include "zoo/name_survey.h"
#include "zoo/pool.h"
#include "zoo/progress.h"
#include "zoo/state_file.h"

// The parent never reads a model, so that none can bring it down. Workers do, in two rounds: a survey of the files
// that each model consists of, and then the job itself.

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

/// Whether trying again would give the same. A limit or a full disk may be gone by then.
bool is_final(const Result& result) {
  return exit_code(result.status) == 0 ||
         (result.error.empty() && !(result.verification && result.verification->verdict == Verdict::unverified));
}

size_t bytes_of(const Task& task) {
  size_t bytes = size_of(task.file.path);
  for (const std::string& location : task.source.data) bytes += size_of(task.beside_input(location));
  return bytes;
}

class BatchRun {
 public:
  explicit BatchRun(const Batch& batch) : batch_(batch), progress_(batch.verbosity) {}

  std::vector<Result> run() && {
    const Tree tree = find_files(batch_);
    for (const std::string& note : tree.notes) progress_.note("note: " + note);
    require_names_in_some_model(batch_, tree);
    if (mirrors()) {
      protect_inputs(batch_, tree);
      create_private_folders(batch_, tree);
      const Strings models(std::from_range, tree.models | std::views::transform(&Tree::File::path));
      state_.emplace(batch_.mirror, Readers(models), batch_.budget);
    }
    for (const Tree::File& file : tree.models) {
      if (!tree.rest.empty() || batch_.options.shard.holds(file.relative)) add_task(file);
    }
    if (mirrors() || batch_.in_place) survey();
    const std::vector<Tree::File> copies = files_to_copy(batch_, tree, tasks_);
    std::erase_if(tasks_, [&](const Task& task) { return !batch_.options.shard.holds(task.file.relative); });
    if (mirrors()) {
      recall();
      check_space(batch_, tasks_, copies);
    }
    std::vector<Result> results = copy_files(batch_, copies);
    work();
    for (Task& task : tasks_) results.push_back(conclude(task));
    std::ranges::sort(results, {}, &Result::input);
    return results;
  }

 private:
  bool mirrors() const { return !batch_.mirror.empty(); }

  void add_task(const Tree::File& file) {
    Task& task = tasks_.emplace_back(file);
    task.output = mirrors() ? (fs::path(batch_.mirror) / file.relative).string() : batch_.in_place ? file.path : "";
    task.recipe = &batch_.recipe_for(file.path);
    if (!file.error.empty()) task.result = {.input = file.path, .error = file.error};
  }

  static void lose(Task& task, const std::string& reason) {
    task.result = {.input = task.file.path, .output = task.output, .status = Status::failed, .error = reason};
  }

  void survey() {
    Workload workload;
    for (const Task& task : tasks_) workload.tasks.push_back({task.recipe->job.budget.seconds});
    workload.work = [&](size_t index, int) {
      const Task& task = tasks_[index];
      if (task.result) return join_fields({"", "", "0"});
      const ModelFiles source = ModelFiles::survey(task.file.path);
      const ModelFiles output = mirrors() ? ModelFiles::survey(task.output) : ModelFiles{};
      Strings fields{source.stamp, output.stamp, std::to_string(source.data.size())};
      fields.append_range(source.data);
      fields.append_range(output.data);
      return join_fields(fields);
    };
    workload.on_reply = [&](size_t index, const Workload::Reply& reply) {
      Task& task = tasks_[index];
      if (!reply) return lose(task, reply.error());
      const Strings fields = split_fields(*reply);
      const auto data = fields.begin() + 3;
      const auto output_data = data + std::stol(fields[2]);
      task.source = {fields[0], {data, output_data}};
      task.old_output = {fields[1], {output_data, fields.end()}};
    };
    run_in_workers(workload, batch_.budget);
  }

  std::string circumstances(const Task& task, const std::string& output_stamp) const {
    return join_fields({program_, task.recipe->identity, task.source.stamp, output_stamp});
  }

  void recall() {
    size_t recalled = 0;
    for (Task& task : tasks_) {
      if (task.result) continue;
      task.result = state_->find(task.file.relative, circumstances(task, task.old_output.stamp));
      if (!task.result) continue;
      task.result->input = task.file.path;
      task.result->output = task.output;
      task.result->seconds = 0;
      ++recalled;
    }
    if (recalled > 0) progress_.note(fmt::format("skipping {} that an earlier run did", counted(recalled, "model")));
  }

  void work() {
    std::vector<std::pair<Task&, size_t>> pending;
    Workload workload;
    // Models that share a data file take turns, so that what becomes of it doesn't depend on which is faster.
    std::map<fs::path, size_t> last_user;
    for (Task& task : tasks_) {
      if (task.result) continue;
      Workload::Task& order = workload.tasks.emplace_back(task.recipe->job.budget.seconds);
      for (const ModelFiles* files : {&task.source, &task.old_output}) {
        for (const std::string& location : files->data) {
          const auto user = last_user.try_emplace(real_name(task.beside_output(location)), pending.size()).first;
          if (user->second != pending.size()) order.after.push_back(std::exchange(user->second, pending.size()));
        }
      }
      progress_.expect(pending.emplace_back(task, bytes_of(task)).second);
    }
    workload.work = [&](size_t index, int threads) { return do_job(pending[index].first, threads); };
    workload.on_reply = [&](size_t index, const Workload::Reply& reply) {
      auto& [task, bytes] = pending[index];
      take_reply(task, reply);
      progress_.advance(*task.result, bytes);
    };
    workload.on_tick = [&] { progress_.refresh(); };
    run_in_workers(workload, batch_.budget);
  }

  std::string do_job(const Task& task, int threads) const {
    Job job = task.recipe->job;
    job.input = task.file.path;
    job.output = task.output;
    job.budget.threads = threads;
    job.conversions.dims_may_be_absent = true;
    const Result result = task.recipe->run(job);
    return join_fields({mirrors() ? ModelFiles::survey(task.output).stamp : "", json_line(result)});
  }

  void take_reply(Task& task, const Workload::Reply& reply) {
    if (!reply) {
      if (!task.output.empty()) {
        remove_leftover(task.output);
        remove_data_leftovers(task.output, {});
      }
      return lose(task, reply.error());
    }
    const Strings fields = split_fields(*reply);
    task.result = parse_json_line(fields[1]);
    if (state_ && is_final(*task.result))
      state_->record(task.file.relative, circumstances(task, fields[0]), *task.result);
  }

  Result conclude(Task& task) const {
    Result& result = *task.result;
    if (mirrors() && exit_code(result.status) != 0 && !result.written && size_of(task.output) > 0) {
      result.findings.push_back({.rule = "stale-output",
                                 .severity = Severity::warning,
                                 .location = "model",
                                 .message = fmt::format("{} is left from an earlier run", task.output),
                                 .help = "it may not match this input; delete it unless you still want it"});
    }
    return std::move(result);
  }

  const Batch& batch_;
  /// Another build may have other rules, whatever its version says.
  const std::string program_ = stamp_of("/proc/self/exe");
  Progress progress_;
  std::optional<StateFile> state_;
  std::vector<Task> tasks_;
};

}  // namespace

std::vector<Result> run_batch(const Batch& batch) {
  if (batch.mirror.empty() || !same_file(batch.inputs.front(), batch.mirror)) return BatchRun(batch).run();
  Batch in_place = batch;
  in_place.mirror.clear();
  in_place.in_place = true;
  return BatchRun(in_place).run();
}

}  // namespace onnxfix
