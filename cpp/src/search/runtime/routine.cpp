#include "search/runtime/routine.hpp"

#include <algorithm>

namespace paritree {

Routine::~Routine() {
  if (!handle_) return;
  handle_.promise().inner.reset();  // first, since it may refer to this one's variables
  handle_.destroy();
}

Halt Routine::step(Runtime& runtime) {
  promise_type& promise = handle_.promise();
  const Work before = runtime.control.work();
  const Override cutoff(runtime.cutoff, promise.inner || promise.task
                                            ? std::min(runtime.cutoff, before + allowance_)
                                            : kEndlessWork);
  Halt halt = Halt::none;
  if (promise.inner) {
    halt = promise.inner->step(runtime);
    if (promise.inner->is_done()) promise.inner.reset();
  } else if (promise.task) {
    bool is_finished = false;
    halt = run_until_halt([&] { is_finished = promise.task(); });
    if (halt == Halt::limit || halt == Halt::memory) throw Stopped{halt};
    if (is_finished) promise.task = {};
    if (!is_finished && halt == Halt::none) halt = Halt::turn;
  } else {
    handle_.resume();
    if (promise.failure) std::rethrow_exception(promise.failure);
  }
  allowance_ -= runtime.control.work() - before;
  return halt;
}

}  // namespace paritree
