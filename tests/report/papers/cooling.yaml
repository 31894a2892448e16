title: Cooling
notebooks: [cooling.py]
bibliography: [references.bib]
see_also: [sequel.yaml]
