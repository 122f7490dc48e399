# Both hooks run the onnxfix on the PATH. It uses all cores by itself, hence require_serial.
- id: onnxfix-check
  name: onnxfix check
  description: Reject ONNX models that have a defect.
  entry: onnxfix check --quiet
  language: system
  files: (?i)\.onnx$
  require_serial: true
- id: onnxfix
  name: onnxfix
  description: Repair ONNX models in place.
  entry: onnxfix --in-place
  language: system
  files: (?i)\.onnx$
  require_serial: true
