// Reading, freezing and limiting jobs in fixture trees of cgroup v1 and v2.

#include "fake_node.hpp"
#include "guard/node/freezer.hpp"
#include "guard/node/memory_control.hpp"
#include "support/checks.hpp"

namespace snugjob::guard {

BOOST_AUTO_TEST_SUITE(cgroups)

BOOST_AUTO_TEST_CASE_TEMPLATE(step_is_found_from_any_of_its_processes, Node, CgroupVersions) {
  Node node;
  node.add_step(7);
  const CgroupTree tree = node.make_tree();
  BOOST_TEST(tree.is_v2() == Node::is_v2);
  BOOST_TEST(tree.find_step_cgroup(7) == Path(node.get_path(node.get_job_name(7) + "/step_batch")));
  BOOST_TEST(tree.find_step_cgroup(7, "freezer") ==
             Path(node.get_path(node.get_job_name(7, "freezer") + "/step_batch")));
  BOOST_TEST(tree.find_step_cgroup(7, "cpuacct").has_value() == Node::is_v2);
  BOOST_TEST(!tree.find_step_cgroup(8));
  BOOST_TEST(has_processes(node.get_path(node.get_job_name(7))));
  BOOST_TEST(!has_processes(node.get_path(node.get_job_name(8))));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(resident_memory_includes_shared_memory_and_excludes_cache, Node, CgroupVersions) {
  Node node;
  node.set_usage(node.get_job_name(7), {.anonymous_mib = 100, .shared_mib = 20, .cache_mib = 300});
  const MemoryReading reading = node.make_tree().read_memory(node.get_path(node.get_job_name(7)));
  BOOST_TEST(reading.resident == mebibyte * 120);
  BOOST_TEST(reading.shared == mebibyte * 20);
  BOOST_TEST(reading.cache == mebibyte * 300);
  BOOST_TEST(reading.reclaimable == mebibyte * 300);
  BOOST_TEST(!reading.peak_charged);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(available_memory_is_bounded_by_host_and_by_limited_ancestors, Node, CgroupVersions) {
  Node node;
  node.add_step(7);
  const auto read_available = [&] {
    return node.make_tree().read_available_memory(node.get_path(node.get_job_name(7)));
  };
  const std::string limit_file = std::format("{}/{}", node.get_jobs_name(), Node::limit_file);
  node.write_file(limit_file, Node::is_v2 ? "max\n" : "9223372036854771712\n");
  BOOST_TEST(read_available() == mebibyte * 100'000);

  node.write_file(limit_file, std::to_string(1000 << 20));
  node.set_usage(node.get_jobs_name(), {.anonymous_mib = 300, .shared_mib = 100, .cache_mib = 500});
  BOOST_TEST(read_available() == mebibyte * 590);
  node.set_available_memory(200);
  BOOST_TEST(read_available() == mebibyte * 200);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_step_is_frozen_and_thawed, Node, CgroupVersions) {
  Node node;
  node.add_step(7);
  node.add_step(7, "0");
  node.add_step(8);
  const CgroupTree tree = node.make_tree();
  const Path job = node.get_path(node.get_job_name(7, "freezer"));

  BOOST_TEST(freeze_job(tree, job));
  BOOST_TEST((node.is_frozen(7) && node.is_frozen(7, "0") && !node.is_frozen(8)));
  BOOST_TEST(!freeze_job(tree, job));
  BOOST_TEST(is_batch_step_frozen(tree, job) == !Node::is_v2);
  BOOST_TEST(thaw_job(tree, job));
  BOOST_TEST((!node.is_frozen(7) && !node.is_frozen(7, "0")));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(extern_step_gets_the_limit_of_the_batch_step, Node, CgroupVersions) {
  Node node;
  const auto get_limit_file = [](std::string_view step) {
    return std::format("{}/step_{}/{}{}", Node::get_job_name(7), step, Node::is_v2 ? "user/" : "", Node::limit_file);
  };
  node.write_file(get_limit_file("batch"), "5000\n");
  const Path job = node.get_path(node.get_job_name(7));
  copy_limits_to_extern_step(node.make_tree(), job);
  BOOST_TEST(!std::filesystem::exists(job / "step_extern"));

  const Path extern_limit = node.write_file(get_limit_file("extern"), "1000\n");
  copy_limits_to_extern_step(node.make_tree(), job);
  BOOST_TEST(read_number(extern_limit) == 5000);
}

BOOST_AUTO_TEST_CASE(swapping_out_restores_the_swap_limit) {
  FakeNode<2> node;
  node.add_step(7);
  node.set_usage(node.get_job_name(7), {.anonymous_mib = 300, .cache_mib = 10});
  const Path reclaim_file = node.write_file(node.get_job_name(7) + "/memory.reclaim", "");
  const Path limit_file = node.write_file(node.get_job_name(7) + "/memory.swap.max", "4096");
  swap_out_job(node.make_tree(), reclaim_file.parent_path());
  BOOST_TEST(!read_number(reclaim_file));

  node.write_file("proc/meminfo", "SwapFree:  204800 kB\n");
  swap_out_job(node.make_tree(), reclaim_file.parent_path());
  BOOST_TEST(read_number(reclaim_file) == 210 << 20);
  BOOST_TEST(read_number(limit_file) == 4096);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob::guard
