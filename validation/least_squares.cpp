#include "validation/least_squares.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <optional>

namespace memwarp {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A simulation is noisy, so derivatives take a wide step.
constexpr double kProbeStep = 0.15;
constexpr double kLargestStep = 1;
constexpr double kMeasurementNoise = 0.01;
constexpr double kLargestUncertainty = 0.4;
constexpr double kAtBound = 0.02;
constexpr double kRidge = 1e-8;
constexpr int kMaxIterations = 6;

class Fit {
 public:
  Fit(std::vector<Unknown>& unknowns, const Residuals& residuals)
      : unknowns_(&unknowns),
        residuals_(&residuals),
        logs_(std::ssize(unknowns)),
        lower_(logs_.size()),
        upper_(logs_.size()) {
    for (Index i = 0; i < logs_.size(); ++i) {
      lower_[i] = std::log(unknowns[i].minimum);
      upper_[i] = std::log(unknowns[i].maximum);
      logs_[i] = std::clamp(std::log(unknowns[i].value), lower_[i], upper_[i]);
    }
    current_ = evaluate(logs_);
  }

  void run() {
    for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
      MatrixXd slopes = jacobian();
      if (iteration == 0 && leave_plateaus(slopes)) slopes = jacobian();
      if (iteration == 0) drop_undetermined(slopes);
      if (!step(slopes)) break;
    }
    for (Index i = 0; i < logs_.size(); ++i) {
      if ((*unknowns_)[i].determined) (*unknowns_)[i].value = std::exp(logs_[i]);
    }
  }

  /// An unknown that ends at a bound stands in for something else, or the rows give it no limit.
  std::optional<size_t> first_at_a_bound() const {
    for (Index i = 0; i < logs_.size(); ++i) {
      if ((*unknowns_)[i].determined && std::min(logs_[i] - lower_[i], upper_[i] - logs_[i]) < kAtBound)
        return i;
    }
    return std::nullopt;
  }

 private:
  VectorXd evaluate(const VectorXd& logs) const {
    const VectorXd values = logs.array().exp();
    const std::vector<double> results = (*residuals_)({values.begin(), values.end()});
    return VectorXd::Map(results.data(), std::ssize(results));
  }

  MatrixXd jacobian() const {
    MatrixXd slopes = MatrixXd::Zero(current_.size(), logs_.size());
    for (Index i = 0; i < logs_.size(); ++i) {
      if (!(*unknowns_)[i].determined) continue;
      const double change = logs_[i] + kProbeStep > upper_[i] ? -kProbeStep : kProbeStep;
      VectorXd point = logs_;
      point[i] += change;
      slopes.col(i) = (evaluate(point) - current_) / change;
    }
    return slopes;
  }

  /// A limit that the start is far from reaching has no slope there, though the measurements may show it.
  /// Returns whether some value did much better elsewhere in its range.
  bool leave_plateaus(const MatrixXd& slopes) {
    constexpr int kTrials = 6;
    bool moved = false;
    for (Index i = 0; i < logs_.size(); ++i) {
      if (slopes.col(i).norm() * kLargestUncertainty > kMeasurementNoise) continue;
      for (int trial = 1; trial <= kTrials && current_.norm() > 5 * kMeasurementNoise; ++trial) {
        VectorXd point = logs_;
        point[i] = lower_[i] + (upper_[i] - lower_[i]) * trial / (kTrials + 1);
        const VectorXd errors = evaluate(point);
        if (errors.norm() > current_.norm() / 2) continue;
        logs_ = point;
        current_ = errors;
        moved = true;
      }
    }
    return moved;
  }

  /// Takes out the most uncertain value until all that are left are certain enough.
  void drop_undetermined(MatrixXd& slopes) {
    const MatrixXd identity = MatrixXd::Identity(logs_.size(), logs_.size());
    while (true) {
      VectorXd variance = (slopes.transpose() * slopes + kRidge * identity).ldlt().solve(identity).diagonal();
      for (Index i = 0; i < logs_.size(); ++i) variance[i] *= (*unknowns_)[i].determined ? 1 : 0;
      Index worst = 0;
      if (kMeasurementNoise * std::sqrt(variance.maxCoeff(&worst)) <= kLargestUncertainty) return;
      (*unknowns_)[worst].determined = false;
      slopes.col(worst).setZero();
    }
  }

  /// Returns whether another step is worth trying.
  bool step(const MatrixXd& slopes) {
    const MatrixXd normal = slopes.transpose() * slopes;
    for (const double damping : {0.0, 0.5, 4.0}) {
      MatrixXd damped = normal;
      damped.diagonal() = (1 + damping) * normal.diagonal().array() + kRidge;
      const VectorXd change =
          damped.ldlt().solve(-slopes.transpose() * current_).cwiseMax(-kLargestStep).cwiseMin(kLargestStep);
      const VectorXd trial = (logs_ + change).cwiseMax(lower_).cwiseMin(upper_);
      const VectorXd errors = evaluate(trial);
      if (errors.squaredNorm() >= current_.squaredNorm()) continue;
      const bool worthwhile = current_.norm() - errors.norm() > 0.05 * current_.norm() &&
                              errors.lpNorm<Eigen::Infinity>() > 0.1 * kMeasurementNoise;
      logs_ = trial;
      current_ = errors;
      return worthwhile;
    }
    return false;
  }

  std::vector<Unknown>* unknowns_;
  const Residuals* residuals_;
  VectorXd logs_;
  VectorXd lower_;
  VectorXd upper_;
  VectorXd current_;
};

}  // namespace

void fit_least_squares(std::vector<Unknown>& unknowns, const Residuals& residuals) {
  while (true) {
    std::vector<Unknown> fitted = unknowns;
    Fit fit(fitted, residuals);
    fit.run();
    const std::optional<size_t> at_bound = fit.first_at_a_bound();
    if (!at_bound) return unknowns.swap(fitted);
    unknowns[*at_bound].determined = false;
  }
}

}  // namespace memwarp
