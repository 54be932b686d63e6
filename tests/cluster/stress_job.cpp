// A job for tests and the demo, which uses as much memory and CPU as its arguments say, in order:
//
//   take MIB                 use this much more memory
//   free                     give all of it back
//   sleep SECONDS
//   spin THREADS SECONDS     keep this many CPUs busy
//   touch FILE               create a file, for a test or another job to wait on
//   await FILE               wait until a file exists

#include <sys/mman.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

using Duration = std::chrono::duration<double>;
using Block = std::span<std::byte>;

Block allocate_memory(std::size_t mebibytes) {
  const std::size_t size = mebibytes << 20U;
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    throw std::runtime_error("cannot map memory");
  }
  const Block block(static_cast<std::byte*>(start), size);
  constexpr std::size_t page = 4096;
  for (std::size_t offset = 0; offset < size; offset += page) {
    block[offset] = std::byte{1};
  }
  return block;
}

void spin_threads(std::size_t threads, Duration duration) {
  const auto end = std::chrono::steady_clock::now() + duration;
  std::vector<std::jthread> spinners(threads);
  for (auto& spinner : spinners) {
    spinner = std::jthread([end] {
      while (std::chrono::steady_clock::now() < end) {
      }
    });
  }
}

void wait_for_file(const std::string& file) {
  while (!std::filesystem::exists(file)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void run_actions(const std::vector<std::string>& tokens) {
  std::vector<Block> blocks;
  for (std::size_t index = 0; index < tokens.size();) {
    const auto get_next_token = [&]() -> const std::string& { return tokens.at(index++); };
    const std::string& action = get_next_token();
    if (action == "take") {
      blocks.push_back(allocate_memory(std::stoul(get_next_token())));
    } else if (action == "free") {
      for (; !blocks.empty(); blocks.pop_back()) {
        munmap(blocks.back().data(), blocks.back().size());
      }
    } else if (action == "sleep") {
      std::this_thread::sleep_for(Duration(std::stod(get_next_token())));
    } else if (action == "spin") {
      const std::size_t threads = std::stoul(get_next_token());
      spin_threads(threads, Duration(std::stod(get_next_token())));
    } else if (action == "touch") {
      const std::ofstream file(get_next_token());
    } else if (action == "await") {
      wait_for_file(get_next_token());
    } else {
      throw std::invalid_argument("unknown action " + action);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run_actions({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "stress_job: " << error.what() << '\n';
    return 2;
  }
}
