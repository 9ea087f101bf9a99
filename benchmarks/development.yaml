# The tasks on which default settings are chosen. None tests on a published study's test rows.
# Run it as the params.yaml of a folder from `transferlab init`.
studies:
  text:
    kind: domains
    dataset: newsgroups
    tasks:
      [development-1, development-2, development-3, development-4, development-5, comp-vs-rec,
       comp-vs-sci, comp-vs-talk]
    budgets: [0.01, 0.2]
    repeats: 4
    methods: &methods
      target-only: {}
      weighted-pooled: {}
      tradaboost: {}
      tradaboost-paper: {}
      feature-augmentation: {}
      coral: {}
      shrink-to-source: {}
      auto: {}
      self-training: {}
  numbers:
    kind: domains
    dataset: wine
    tasks: [development]
    source_rows: 2000
    budgets: [0.01, 0.1]
    methods: *methods
  characters:
    kind: few-shot
    pretrain_on: omniglot-background
    hold_out: [Armenian, Balinese, Burmese_(Myanmar), Gujarati, Malay_(Jawi_-_Arabic), Sanskrit]
    tasks:
      20-way: {images: omniglot-background, ways: 20}
      20-way-within-alphabet: {images: omniglot-background, ways: 20, within_group: true}
    shots: [1]
    episodes: 300
    methods: [target-only, prototypical+prototypes, prototypical+finetune]
