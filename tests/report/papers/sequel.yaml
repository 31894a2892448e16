title: The sequel
notebooks: [sequel.py]
see_also: [cooling.yaml]
