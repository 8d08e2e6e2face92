destination: site

template:
  bootstrap: 5

reference:
  - title: Fitting
    contents:
      - has_concept("fitting")
  - title: Reading a fit
    contents:
      - has_concept("reading a fit")
  - title: Heterogeneous effects
    contents:
      - has_concept("heterogeneous effects")
  - title: Causal diagrams
    contents:
      - has_concept("causal diagrams")
  - title: Checking a model
    contents:
      - has_concept("model checks")
      - has_concept("CLRtools' functions")
  - title: Reporting
    contents:
      - has_concept("reporting")
  - title: Planning a study
    contents:
      - has_concept("simulation")
  - title: Data
    contents:
      - has_concept("data")
