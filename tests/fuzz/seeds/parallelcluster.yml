Scheduling:
  SlurmQueues:
  - Name: q
    CapacityType: SPOT
    ComputeResources:
    - {Name: r, InstanceType: a, MaxCount: 4, SchedulableMemory: 500}
    - {Name: s, Instances: [{InstanceType: a}, {InstanceType: b}], DisableSimultaneousMultithreading: true}
