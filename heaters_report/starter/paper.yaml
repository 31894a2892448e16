# Build this paper with: heaters-report paper.yaml
title: "Hunting Together"
subtitle: "What two learners make of a stag hunt"
authors: ["Your Name"]
abstract: "Two hunters learn whether to trust each other."  # nb.abstract adds the results
bibliography: [references.bib]
notebooks: [study.py]  # in the order of the paper
