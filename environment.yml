name: heaters
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - "--only-binary :all:"
      - --constraint constraints.txt
      - --editable .[dev]
