// What happens to a job that exceeds its memory reservation.
#pragma once

namespace snugjob {

enum class LimitMode {
  hard,  // it is killed
  lend,  // the guard lends it memory, up to its original request
};

}  // namespace snugjob
