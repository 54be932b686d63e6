Clusters:
  x:
    Containers: {ReserveExtraRAM: 256MiB}
    InstanceTypes:
      a: &a {ProviderType: m5.large, VCPUs: 2, RAM: 8GiB, IncludedScratch: 4G, AddedScratch: 9, Price: 0.1}
      b:
        <<: *a
        Preemptible: true
        GPU: {Stack: rocm, DeviceCount: 1, VRAM: 8GB, DriverVersion: "6.2", HardwareTarget: gfx1100}
