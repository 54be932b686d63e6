// QOS and association limits, access lists and licences: what they reject, and how they restrict lowering.
#include "core/fit/lowering_limits.hpp"
#include "slurm/sacctmgr_output.hpp"
#include "slurm/sbatch/job_description.hpp"
#include "support/slurm_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(site_policy)

// One line of sacctmgr's output in `format`, from "Column=value" pairs.
std::string format_sacctmgr_row(std::string_view format, const std::string& pairs) {
  const auto values = slurm::ConfLine::parse(pairs, "test", true);
  std::vector<std::string> cells;
  for (const std::string& column : split_tokens(to_lowercase(split_once(format, '=').second), ","))
    cells.emplace_back(values.get_string(column));
  return join(cells, "|") + "\n";
}

// alice's default account is lab, a child of science. Each member is appended to the line of that record.
struct PolicySite {
  std::string enforce = "limits,qos";
  std::string partition;
  std::string job_qos;
  std::string partition_qos;
  std::string association;
  std::string parent_account;
  bool are_records_known = true;

  [[nodiscard]] SlurmFixture make_fixture() const {
    const std::string conf =
        "SelectTypeParameters=CR_CPU_Memory\nAccountingStorageType=accounting_storage/slurmdbd\nLicenses=solver:4\n"
        "AccountingStorageEnforce=" +
        enforce + "\nNodeName=n[1-4] CPUs=32 RealMemory=64000 Gres=gpu:t4:4\n" +
        "PartitionName=main Nodes=ALL Default=YES DefMemPerCPU=100 QOS=part " + partition + "\n";
    std::string qos_rows;
    for (const std::string& pairs : {"Name=normal " + job_qos, "Name=part " + partition_qos, std::string("Name=other")})
      qos_rows += format_sacctmgr_row(slurm::qos_format, pairs);
    std::string association_rows;
    for (const std::string& pairs :
         {std::string("Account=root"), "Account=science ParentName=root " + parent_account,
          std::string("Account=lab ParentName=science"), std::string("Account=spare ParentName=root"),
          "Account=lab User=alice QOS=normal,other " + association, std::string("Account=spare User=alice QOS=normal")})
      association_rows += format_sacctmgr_row(slurm::association_format, pairs);
    slurm::Cluster cluster = slurm::read_slurm_conf("slurm.conf", make_file_reader({{"slurm.conf", conf}}));
    if (are_records_known) {
      cluster.accounting = std::make_shared<const AccountingRecords>(
          slurm::parse_sacctmgr_output(qos_rows, association_rows, "alice|lab\n").value());
    }
    SlurmFixture fixture("");
    fixture.catalog = slurm::build_catalog(cluster);
    return fixture;
  }

  [[nodiscard]] Fit check_fit(const std::string& options) const { return make_fixture().check_fit(options); }

  [[nodiscard]] std::string get_message(const std::string& options) const {
    return make_fixture().get_rejection_message(options);
  }

  [[nodiscard]] std::optional<Reason> find_obstacle(const std::string& options, const std::string& lowered) const {
    const SlurmFixture fixture = make_fixture();
    const auto parse_request = [&](const std::string& text) {
      Request request = fixture.parse_command("sbatch " + text).components.front().request;
      request.user = "alice";
      return request;
    };
    return find_lowering_obstacle(parse_request(options), parse_request(lowered), fixture.catalog);
  }
};

BOOST_AUTO_TEST_CASE(limits_count_the_cpus_of_mincpus_and_cpus_per_gpu) {
  const PolicySite site{.job_qos = "MaxTRES=cpu=8"};
  for (const char* options : {"--mincpus=9", "--gres=gpu:3 --cpus-per-gpu=3"})
    BOOST_TEST((site.check_fit(options) == Fit::never), options);
  for (const char* options : {"--mincpus=8", "--gres=gpu:2 --cpus-per-gpu=4"})
    BOOST_TEST((site.check_fit(options) == Fit::fits), options);
}

BOOST_AUTO_TEST_CASE(limit_per_node_is_exceeded_if_too_few_nodes_can_share_the_tasks) {
  PolicySite site{.job_qos = "MaxTRESPerNode=cpu=2"};
  BOOST_TEST((site.check_fit("-n8") == Fit::unknown));
  BOOST_TEST((site.check_fit("-n12") == Fit::never));
  site.partition = "MaxNodes=2";
  BOOST_TEST((site.check_fit("-n8") == Fit::never));
}

BOOST_AUTO_TEST_CASE(exclusive_job_is_charged_every_gpu_of_its_node_on_slurm_22_05) {
  SlurmFixture fixture = PolicySite{.job_qos = "GrpTRES=gres/gpu=3"}.make_fixture();
  BOOST_TEST((fixture.check_fit("--exclusive") == Fit::unknown));
  fixture.catalog.is_slurm_22_05 = true;
  BOOST_TEST((fixture.check_fit("--exclusive") == Fit::never));
}

BOOST_AUTO_TEST_CASE(deny_on_limit_makes_a_minimum_apply_to_the_request_too) {
  BOOST_TEST((PolicySite{.job_qos = "MinTRES=cpu=4"}.check_fit("--exclusive") == Fit::fits));
  BOOST_TEST((PolicySite{.job_qos = "MinTRES=cpu=4 Flags=DenyOnLimit"}.check_fit("--exclusive") == Fit::unknown));
}

BOOST_AUTO_TEST_CASE(each_limit_admits_its_value_and_rejects_the_next) {
  const std::vector<std::array<std::string, 3>> cases{{"MaxTRES=cpu=8", "-c8", "-c9"},
                                                      {"MaxTRES=mem=1.50G", "--mem=1536", "--mem=1537"},
                                                      {"MaxTRES=node=2", "-N2", "-N3"},
                                                      {"MaxTRES=node=2", "-n64", "-n65"},
                                                      {"MaxTRES=gres/gpu=2", "--gpus=2", "-N3 --gres=gpu:1"},
                                                      {"MaxTRES=cpu=32", "--exclusive", "--exclusive -N2"},
                                                      {"MaxTRESPerNode=cpu=8", "-N2 -c8", "-N2 -c9"},
                                                      {"MinTRES=gres/gpu=1", "--gres=gpu:1", "-c4"},
                                                      {"MinTRES=mem=2000M", "--mem=2000", "--mem=1999"},
                                                      {"MaxTRESPU=cpu=8", "-n8", "-n9"},
                                                      {"MaxTRESPA=cpu=8", "-n8", "-n9"},
                                                      {"GrpTRES=cpu=8", "-n8", "-n9"},
                                                      {"MaxTRESMins=cpu=100", "-c2 -t50", "-c2 -t51"},
                                                      {"MaxWall=01:00:00", "-t60", "-t61"}};
  for (const auto& [limit, within, beyond] : cases) {
    const PolicySite site{.job_qos = limit};
    BOOST_TEST((site.check_fit(within) == Fit::fits), limit << " " << within);
    BOOST_TEST((site.check_fit(beyond) == Fit::never), limit << " " << beyond);
    BOOST_TEST((PolicySite{.enforce = "qos", .job_qos = limit}.check_fit(beyond) == Fit::fits), limit);
  }
}

BOOST_AUTO_TEST_CASE(partition_qos_precedes_job_qos_and_both_precede_the_association) {
  PolicySite site{.job_qos = "MaxTRES=cpu=4", .partition_qos = "MaxTRES=cpu=8", .association = "MaxTRES=cpu=2,node=1"};
  BOOST_TEST((site.check_fit("-c8") == Fit::fits));
  BOOST_TEST(contains_text(site.get_message("-c9"), "the partition's QOS part has MaxTRESPerJob cpu=8"));
  BOOST_TEST(contains_text(site.get_message("-N2"), "user alice in account lab has MaxTRESPerJob node=1"));
  site.job_qos += " Flags=OverPartQOS";
  BOOST_TEST(contains_text(site.get_message("-c5"), "QOS normal has MaxTRESPerJob cpu=4, and the job needs cpu=5"));
}

BOOST_AUTO_TEST_CASE(group_limit_of_a_parent_account_is_scaled_by_the_limit_factor) {
  PolicySite site{.parent_account = "GrpTRES=cpu=4 MaxTRES=cpu=1"};
  BOOST_TEST((site.check_fit("-c4") == Fit::fits));
  BOOST_TEST(contains_text(site.get_message("-c5"), "account science has GrpTRES cpu=4"));
  BOOST_TEST(contains_text(site.get_message("-c5"), "--account=spare"));
  site.job_qos = "LimitFactor=2.0";
  BOOST_TEST((site.check_fit("-c8") == Fit::fits && site.check_fit("-c9") == Fit::never));
}

BOOST_AUTO_TEST_CASE(limit_that_depends_on_the_placement_is_unknown) {
  BOOST_TEST((PolicySite{.job_qos = "MaxTRESPerNode=cpu=8"}.check_fit("-n16") == Fit::unknown));
  BOOST_TEST((PolicySite{.job_qos = "MaxWall=01:00:00"}.check_fit("-t90 --time-min=30") == Fit::unknown));
  BOOST_TEST((PolicySite{.job_qos = "MaxWall=01:00:00 Flags=UsageFactorSafe UsageFactor=0.5"}.check_fit("-t90") ==
              Fit::unknown));
  BOOST_TEST((PolicySite{.are_records_known = false}.check_fit("-c1") == Fit::unknown));
}

BOOST_AUTO_TEST_CASE(default_time_and_billing_count_against_limits) {
  BOOST_TEST(contains_text(PolicySite{.partition = "DefaultTime=90", .job_qos = "MaxWall=01:00:00"}.get_message(""),
                           "with the partition's DefaultTime"));
  const PolicySite site{.partition = "TRESBillingWeights=CPU=1,Mem=0.5G", .job_qos = "MaxTRES=billing=10"};
  BOOST_TEST((site.check_fit("-c2 --mem=16G") == Fit::fits && site.check_fit("-c2 --mem=20G") == Fit::never));
}

BOOST_AUTO_TEST_CASE(job_without_a_time_limit_gets_max_wall_even_above_the_partitions_max_time) {
  PolicySite site{.partition = "MaxTime=30", .job_qos = "MaxWall=10:00:00"};
  BOOST_TEST(contains_text(site.get_message(""), "exceed MaxTime=00:30:00"));
  BOOST_TEST(contains_text(site.get_message(""), "--time=00:30:00"));
  BOOST_TEST((site.check_fit("-t30") == Fit::fits));
  site.parent_account = "GrpWall=00:20:00";
  BOOST_TEST((site.check_fit("") == Fit::unknown));
  site.job_qos += " Flags=PartitionTimeLimit";
  BOOST_TEST((site.check_fit("") == Fit::fits));
}

BOOST_AUTO_TEST_CASE(job_without_a_time_limit_exceeds_a_limit_on_minutes_unless_slurm_derives_one) {
  PolicySite site{.job_qos = "MaxTRESMins=cpu=1200"};
  BOOST_TEST(contains_text(site.get_message("-c2"), "cpu=unlimited as it has no time limit"));
  BOOST_TEST(contains_text(site.get_message("-c2"), "--time=10:00:00"));
  site.association = "MaxWall=05:00:00";
  BOOST_TEST((site.check_fit("-c4") == Fit::fits && site.check_fit("-c5") == Fit::never));
  BOOST_TEST((site.find_obstacle("-c5", "-c4") == Reason::site_limit));

  site = {.partition = "MaxTime=60", .job_qos = "MaxTRESMins=cpu=1200 Flags=DenyOnLimit"};
  BOOST_TEST((site.check_fit("-c20") == Fit::unknown && site.check_fit("-c10") == Fit::never));
  BOOST_TEST((site.find_obstacle("-c20", "-c10") == Reason::site_limit));
  BOOST_TEST(!site.find_obstacle("-c20 --mem=900", "-c20 --mem=100"));
}

BOOST_AUTO_TEST_CASE(minimum_is_missed_by_a_job_with_a_fixed_layout_or_a_gpu) {
  BOOST_TEST((PolicySite{.job_qos = "MinTRES=cpu=3"}.check_fit("--ntasks-per-node=2") == Fit::never));
  BOOST_TEST((PolicySite{.job_qos = "MinTRES=cpu=3"}.check_fit("--gres=gpu:1") == Fit::never));
  BOOST_TEST((PolicySite{.job_qos = "MinTRES=cpu=2"}.check_fit("--gres=gpu:1") == Fit::unknown));
}

BOOST_AUTO_TEST_CASE(licenses_on_a_command_line_are_checked) {
  BOOST_TEST((PolicySite{}.check_fit("-L solver:4") == Fit::fits));
  BOOST_TEST(contains_text(PolicySite{}.get_message("-L solver:5"), "--licenses=solver:4"));
}

BOOST_AUTO_TEST_CASE(access_list_rejects_and_only_a_permitted_qos_or_account_is_suggested) {
  const std::string qos_message = PolicySite{.partition = "AllowQos=other,part"}.get_message("");
  BOOST_TEST(contains_text(qos_message, "QOS normal is not in AllowQos=other,part"));
  BOOST_TEST((qos_message.contains("--qos=other") && !qos_message.contains("--qos=part")), qos_message);
  BOOST_TEST(contains_text(PolicySite{.partition = "DenyAccounts=lab"}.get_message(""), "--account=spare"));
  BOOST_TEST((PolicySite{.partition = "AllowAccounts=science"}.check_fit("") == Fit::unknown));
  BOOST_TEST((PolicySite{.partition = "AllowAccounts=lab DenyAccounts=lab"}.check_fit("") == Fit::fits));
}

BOOST_AUTO_TEST_CASE(partition_with_an_unverifiable_access_list_is_not_suggested) {
  const SlurmFixture fixture(
      "NodeName=c1 RealMemory=1000\nNodeName=big RealMemory=9000\nPartitionName=main Nodes=c1 Default=YES\n"
      "PartitionName=owned Nodes=big AllowQos=owner\nPartitionName=staff Nodes=big AllowGroups=staff\n"
      "PartitionName=open Nodes=big\n");
  const std::string message = fixture.get_rejection_message("--mem=5000");
  BOOST_TEST((message.contains("=open") && !message.contains("=owned") && !message.contains("=staff")), message);
}

BOOST_AUTO_TEST_CASE(license_count_is_checked_against_the_total) {
  const auto check_license_fit = [](const PolicySite& site, const char* licenses) {
    Request request = slurm::make_request({.licenses = licenses});
    request.user = "alice";
    return snugjob::check_fit(request, site.make_fixture().catalog);
  };
  BOOST_TEST((check_license_fit({}, "solver:4") == Fit::fits));
  BOOST_TEST((check_license_fit({}, "solver:4,solver") == Fit::never));
  BOOST_TEST((check_license_fit({}, "solver:5|other") == Fit::unknown));
  BOOST_TEST((check_license_fit({}, "remote@db:5") == Fit::unknown));
  BOOST_TEST((check_license_fit({.job_qos = "MaxTRES=license/solver=2"}, "solver:3") == Fit::never));
}

BOOST_AUTO_TEST_CASE(lowering_crosses_no_limit_and_needs_known_limits) {
  const PolicySite site{.job_qos = "MinTRES=mem=2000M MaxTRES=mem=4000M", .association = "MaxTRES=cpu=4"};
  BOOST_TEST(!site.find_obstacle("--mem=3000", "--mem=2000"));
  BOOST_TEST((site.find_obstacle("--mem=3000", "--mem=1999") == Reason::site_limit));
  BOOST_TEST((site.find_obstacle("--mem=5000", "--mem=3000") == Reason::site_limit));
  BOOST_TEST((site.find_obstacle("--mem=3000 -c8", "--mem=3000 -c2") == Reason::site_limit));
  BOOST_TEST((site.find_obstacle("--mem=3000 -qnone", "--mem=2000 -qnone") == Reason::site_limits_unknown));
  BOOST_TEST(
      (PolicySite{.are_records_known = false}.find_obstacle("--mem=9", "--mem=1") == Reason::site_limits_unknown));
  BOOST_TEST((!PolicySite{.enforce = "qos", .are_records_known = false}.find_obstacle("--mem=9", "--mem=1")));
}

BOOST_AUTO_TEST_CASE(malformed_sacctmgr_output_gives_no_records) {
  BOOST_TEST(!slurm::parse_sacctmgr_output("normal|\n", "", ""));
  BOOST_TEST(!slurm::parse_sacctmgr_output(format_sacctmgr_row(slurm::qos_format, "Name=a MaxTRES=cpu=x"), "", ""));
}

BOOST_AUTO_TEST_CASE(dynamic_nodes_leave_limits_and_fixed_partitions_checked) {
  const SlurmFixture fixture(
      "MaxNodeCount=100\nNodeName=c[1-2] CPUs=4 RealMemory=1000 State=CLOUD\nNodeSet=dyn Feature=dyn\n"
      "PartitionName=fixed Nodes=c[1-2]\nPartitionName=open Nodes=dyn MaxTime=60\nPartitionName=all Nodes=ALL\n");
  BOOST_TEST((fixture.check_fit("-pfixed -c8") == Fit::never));
  BOOST_TEST((fixture.check_fit("-pall -c8") == Fit::unknown));
  BOOST_TEST((fixture.check_fit("-popen -c8 -t60") == Fit::unknown));
  BOOST_TEST((fixture.check_fit("-popen -c8 -t61") == Fit::never));
  const SlurmFixture empty("MaxNodeCount=100\nPartitionName=main Nodes=ALL Default=YES MaxTime=60\n");
  BOOST_TEST(contains_text(empty.get_rejection_message("-t61 --mem=1G"), "the time limit is"));
}

BOOST_AUTO_TEST_CASE(shards_come_from_one_gpu_and_take_its_type) {
  const std::string conf = "NodeName=n1 Gres=gpu:a40:2,shard:16\nPartitionName=main Nodes=n1 Default=YES\n";
  const FileContents files{{"gres.conf", "Name=gpu Type=a40 File=/dev/nvidia[0-1]\nName=shard Count=16\n"}};
  const SlurmFixture fixture(conf, files);
  BOOST_TEST((fixture.check_fit("--gres=shard:a40:8") == Fit::fits));
  BOOST_TEST((fixture.check_fit("--gres=shard:9") == Fit::never));
  BOOST_TEST((SlurmFixture(conf).check_fit("--gres=shard:9") == Fit::unknown));
  const SlurmFixture spanning(conf + "SelectTypeParameters=CR_CPU,MULTIPLE_SHARING_GRES_PJ\n", files);
  BOOST_TEST((spanning.check_fit("--gres=shard:9") == Fit::fits));
}

BOOST_AUTO_TEST_CASE(partition_select_type_applies_only_under_cr_core_or_cr_socket) {
  const std::string conf = "NodeName=n1\nPartitionName=main Nodes=n1 SelectTypeParameters=CR_Core\n";
  BOOST_TEST(SlurmFixture(conf).catalog.partitions.front().counts_memory);
  BOOST_TEST(!SlurmFixture(conf + "SelectTypeParameters=CR_Core_Memory\n").catalog.partitions.front().counts_memory);
}

BOOST_AUTO_TEST_SUITE_END()
