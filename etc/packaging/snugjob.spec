# Build on a host with the slurm-devel of the cluster: docs/installing.md has the commands.
%{!?slurm_version: %global slurm_version %(rpm -q --qf '%%{VERSION}' slurm-devel)}
%global slurm_series %(echo %{slurm_version} | cut -d. -f1,2)
%{!?slurm_plugin_dir: %global slurm_plugin_dir %{_libdir}/slurm}

Name:           snugjob
Version:        0.1.0
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Fits Slurm and LSF jobs to what they use
License:        Unspecified
Source0:        %{name}-%{version}.tar.gz
BuildRequires:  gcc-c++ >= 16, cmake >= 4.4, make, pkgconf-pkg-config, scdoc, slurm-devel
BuildRequires:  cli11-devel, jsoncpp-devel, libcurl-devel, libsodium-devel, re2-devel
BuildRequires:  rapidjson-devel, sqlite-devel, yaml-cpp-devel, zlib-devel

%description
The snugjob command, and systemd units that are not enabled.

%package slurmctld
Summary:        snugjob's job_submit plugin
Requires:       %{name}-hook
Recommends:     %{name}

%description slurmctld
The job_submit plugin, for Slurm controllers of any release.

%package hook-%{slurm_series}
Summary:        snugjob's submit hook for Slurm %{slurm_series}
Provides:       %{name}-hook

%description hook-%{slurm_series}
The submit hook for Slurm %{slurm_series}, which snugjob-slurmctld loads.

%package slurmd
Summary:        snugjob's guard

%description slurmd
The guard, a SPANK plugin for Slurm compute nodes.

%package esub
Summary:        snugjob's esub and job starter

%description esub
The esub and the job starter, for LSF hosts.

%prep
%setup -q

%build
cmake -S . -B build -DCMAKE_INSTALL_PREFIX=%{_prefix} -DSLURM_PLUGIN_DIR=%{slurm_plugin_dir}
cmake --build build %{?_smp_mflags}

%install
for component in cli slurmctld hook slurmd esub; do
  DESTDIR=%{buildroot} cmake --install build --component $component
done

%preun slurmctld
if [ "$1" = 0 ] && grep -Eiqs '^[^#]*JobSubmitPlugins *=[^#]*snugjob' /etc/slurm/slurm.conf; then
  echo "slurmctld would not start without this package: remove snugjob from JobSubmitPlugins first" >&2
  exit 1
fi

%files
%{_bindir}/snugjob
%{_prefix}/lib/systemd/system/snugjob-*
%{_mandir}/man1/snugjob.1*
%{_mandir}/man5/snugjob.json.5*
%doc %{_datadir}/doc/snugjob

%files slurmctld
%{slurm_plugin_dir}/job_submit_snugjob.so
%{_mandir}/man8/job_submit_snugjob.8*

%files hook-%{slurm_series}
%{slurm_plugin_dir}/snugjob_hook-%{slurm_series}.so

%files slurmd
%{slurm_plugin_dir}/snugjob_guard.so
%{_mandir}/man8/snugjob_guard.8*

%files esub
%{_libexecdir}/snugjob
%{_mandir}/man8/esub.snugjob.8*
%{_mandir}/man8/snugjob-starter.8*
