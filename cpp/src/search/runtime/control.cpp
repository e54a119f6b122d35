#include "search/runtime/control.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#if defined(_WIN32)
#undef NOMINMAX
#define NOMINMAX
#include <windows.h>
#else
#include <unistd.h>
#endif

namespace paritree {
namespace {

// The largest size if the system does not say.
std::size_t physical_memory() {
#if defined(_WIN32)
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  if (GlobalMemoryStatusEx(&status)) return static_cast<std::size_t>(status.ullTotalPhys);
#else
  const long pages = sysconf(_SC_PHYS_PAGES);
  if (pages > 0) return static_cast<std::size_t>(pages) * sysconf(_SC_PAGESIZE);
#endif
  return std::numeric_limits<std::size_t>::max();
}

}  // namespace

const char* status_name(Status status) {
  constexpr const char* kNames[] = {"running",    "optimal",      "infeasible", "time_limit",
                                    "work_limit", "memory_limit", "interrupted"};
  return kNames[static_cast<int>(status)];
}

Control::Control(std::optional<double> time_limit, std::optional<std::size_t> memory_limit,
                 std::function<bool()> report)
    : deadline_(time_limit.value_or(std::numeric_limits<double>::infinity())),
      memory_limit_(memory_limit ? *memory_limit : physical_memory() / 2),
      report_(std::move(report)),
      next_report_(tuning::kReportInterval) {}

double Control::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Control::set_deadline(double seconds) {
  deadline_ = seconds;
  if (reason_ == Status::time_limit) reason_ = Status::running;
}

void Control::set_work_limit(Work limit) {
  work_limit_ = limit;
  if (reason_ == Status::work_limit) reason_ = Status::running;
}

void Control::resume(std::optional<double> time_limit) {
  deadline_ = seconds() + time_limit.value_or(std::numeric_limits<double>::infinity());
  owner_ = std::this_thread::get_id();
  reason_ = Status::running;
}

bool Control::has_limit() const { return std::isfinite(deadline_) || work_limit_ < kEndlessWork; }

bool Control::should_stop() {
  if (reason_ != Status::running) return true;
  const double now = seconds();
  if (work_ > work_limit_) {
    stop(Status::work_limit);
  } else if (now >= deadline_) {
    stop(Status::time_limit);
  } else if (report_ && std::this_thread::get_id() == owner_ && now >= next_report_) {
    // An interruption outranks a limit that another thread reached meanwhile.
    if (report_()) reason_ = Status::interrupted;
    next_report_ = seconds() + tuning::kReportInterval;
  }
  return reason_ != Status::running;
}

void Control::stop(Status reason) {
  Status expected = Status::running;
  reason_.compare_exchange_strong(expected, reason);
}

void Control::reserve(std::size_t bytes) {
  if ((used_ += bytes) <= memory_limit_) return;
  release(bytes);
  throw Stopped{Halt::memory};
}

bool Control::try_reserve(std::size_t bytes) {
  if ((used_ += bytes) <= memory_limit_ / 2) return true;
  release(bytes);
  return false;
}

std::size_t Control::bytes_free() const {
  return memory_limit_ - std::min(memory_limit_, used_.load());
}

Reservation::Reservation(Reservation&& other) noexcept
    : control_(other.control_), bytes_(std::exchange(other.bytes_, 0)) {}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  std::swap(control_, other.control_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

void Reservation::resize(std::size_t bytes) {
  if (bytes > bytes_) control_->reserve(bytes - bytes_);
  if (bytes < bytes_) control_->release(bytes_ - bytes);
  bytes_ = bytes;
}

bool Reservation::try_grow(std::size_t bytes) {
  if (!control_->try_reserve(bytes)) return false;
  bytes_ += bytes;
  return true;
}

}  // namespace paritree
