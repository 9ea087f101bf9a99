# Every key is described in docs/parameters.md. Keys that are left out take their defaults.
format: 1
device: auto

studies:
  newsgroups:
    kind: domains
    dataset: newsgroups
    tasks: [rec-vs-talk, rec-vs-sci, sci-vs-talk]
    budgets: [0.01]
    seeds: [0]
    repeats: 10
    methods:
      target-only: {}
      source-only: {}
      pooled: {}
      tradaboost: {rounds: 10}

  omniglot:
    kind: few-shot
    pretrain_on: omniglot-background
    tasks:
      5-way: {images: omniglot-evaluation, ways: 5}
      20-way: {images: omniglot-evaluation, ways: 20}
      lake-runs: {images: lake-runs}
    shots: [1, 5]
    episodes: 1000
    seeds: [0]
    encoders:
      prototypical: {steps: 3000}
    classifiers:
      finetune: {steps: 25, learning_rate: 0.003}
    methods: [target-only, prototypical+prototypes, prototypical+finetune]
