# Counts a few samples, a job each.
cwlVersion: v1.2
class: Workflow
requirements: {ScatterFeatureRequirement: {}}
inputs:
  samples: {type: "int[]", default: [1000, 2000, 3000, 4000, 5000, 6000, 7000, 8000]}
outputs:
  counts: {type: "File[]", outputSource: count/numbers}
steps:
  count:
    scatter: last
    in: {last: samples}
    out: [numbers]
    run:
      class: CommandLineTool
      requirements: {ResourceRequirement: {ramMin: 900, coresMin: 1}}
      baseCommand: seq
      inputs: {last: {type: int, inputBinding: {}}}
      stdout: $(inputs.last).txt
      outputs: {numbers: stdout}
