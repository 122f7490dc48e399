#include "zoo/dim_survey.h"

#include <set>

#include "io/model_file.h"
#include "rewrite/settable_dims.h"
#include "zoo/fields.h"
#include "zoo/pool.h"

namespace onnxfix {
namespace {

/// In a worker: the names that --set-dim may use for this model.
std::string settable_names(const std::string& path, const Conversions& conversions) {
  const std::unique_ptr<Model> model = peek_at_model(path);
  if (!model) return "";
  const SettableDims dims(*model, conversions);
  Strings names(std::from_range, dims.names());
  std::ranges::copy_if(conversions.set_dims | std::views::keys, std::back_inserter(names),
                       [&](const std::string& name) { return dims.knows(name); });
  return join_fields(names);
}

class DimSurvey {
 public:
  DimSurvey(const Batch& batch, const Tree& tree) : batch_(batch), tree_(tree) {
    for (const Tree::File& file : tree.models) {
      if (batch.options.shard.holds(file.relative)) missing_.insert_range(wanted_of(file));
    }
  }

  /// Reads the models of this shard, or those of the others, that might have a missing name.
  void look_through(bool own_shard) {
    std::vector<const Tree::File*> files;
    Workload workload;
    for (const Tree::File& file : tree_.models) {
      if (missing_.empty() || batch_.options.shard.holds(file.relative) != own_shard || wanted_of(file).empty())
        continue;
      files.push_back(&file);
      workload.tasks.push_back({job_for(file).budget.seconds});
    }
    workload.work = [&](size_t i, int) { return settable_names(files[i]->path, job_for(*files[i]).conversions); };
    workload.on_reply = [&](size_t i, const Workload::Reply& reply) {
      for (const std::string& name : split_fields(reply.value_or(""))) {
        seen_.insert(name);
        if (std::ranges::contains(wanted_of(*files[i]), name)) missing_.erase(name);
      }
    };
    run_in_workers(workload, batch_.budget);
  }

  void require_none_missing() const {
    if (missing_.empty()) return;
    const std::string& name = *missing_.begin();
    throw UsageError("--set-dim: no input of any model has a dim named '{}'{}", name, dim_name_help(name, seen_));
  }

 private:
  const Job& job_for(const Tree::File& file) const { return batch_.recipe_for(file.path).job; }
  Strings wanted_of(const Tree::File& file) const {
    return {std::from_range, job_for(file).conversions.set_dims | std::views::keys};
  }

  const Batch& batch_;
  const Tree& tree_;
  std::set<std::string> missing_;
  std::set<std::string> seen_;
};

}  // namespace

void require_dims_in_some_model(const Batch& batch, const Tree& tree) {
  DimSurvey survey(batch, tree);
  survey.look_through(true);
  survey.look_through(false);
  survey.require_none_missing();
}

}  // namespace onnxfix
