format: jb-book
root: book/index
parts:
  - caption: The method
    numbered: 1
    chapters:
      - file: notebooks/01_data
      - file: notebooks/02_agreement
      - file: notebooks/03_stratification
      - file: notebooks/04_training
      - file: notebooks/05_calibration
      - file: notebooks/06_evaluation
  - caption: Going further
    numbered: 1
    chapters:
      - file: notebooks/07_what_the_slices_know
      - file: notebooks/08_calibrating_without_the_answer
      - file: notebooks/09_past_the_paper
      - file: notebooks/10_your_own_ratings
  - caption: Does it hold elsewhere?
    numbered: 1
    chapters:
      - file: notebooks/11_which_loss
      - file: notebooks/12_other_encoders_and_data
      - file: notebooks/13_what_to_use
  - caption: LeWiDi 2023
    numbered: 1
    chapters:
      - file: notebooks/14_disagreement_as_a_benchmark
      - file: notebooks/15_modelling_the_raters
  - caption: Raters and judges
    numbered: 1
    chapters:
      - file: notebooks/16_whom_to_trust
      - file: notebooks/17_a_model_as_a_rater
  - caption: Using both # Unnumbered, since the later chapters' files carry their numbers.
    chapters:
      - file: notebooks/17b_a_few_people_and_a_model
  - caption: Harder cases
    numbered: 1
    chapters:
      - file: notebooks/18_where_the_model_breaks
      - file: notebooks/19_labels_with_no_order
  - caption: Conclusion
    chapters:
      - file: book/conclusion
  - caption: Reference
    chapters:
      - file: book/reference/commands
      - file: book/reference/options
      - file: book/reference/parameters
      - file: book/reference/input-files
      - file: book/reference/python
      - file: book/reference/api
      - file: book/reference/agreement
      - file: book/reference/trust
      - file: book/reference/pilot
      - file: book/reference/scorers
      - file: book/reference/scores
      - file: book/reference/running
      - file: book/reference/models
      - file: book/reference/recorded
      - file: book/reference/benchmarks
      - file: book/reference/formats
      - file: book/reference/differences
      - file: book/reference/contributing
  - caption: Appendices
    chapters:
      - file: book/glossary
      - file: book/bibliography
      - file: book/this-build # Written by each build.
