# The grid that chose the `omniglot` study's learning rates and its long encoder. It reads the
# background alphabets only. Run it as the params.yaml of a folder from `transferlab init`.
studies:
  omniglot-tuning:
    kind: few-shot
    pretrain_on: omniglot-background
    hold_out: [Armenian, Balinese, Burmese_(Myanmar), Gujarati, Malay_(Jawi_-_Arabic), Sanskrit]
    image_size: 32
    normalise: true
    tasks:
      20-way: {images: omniglot-background, ways: 20}
      20-way-within-alphabet: {images: omniglot-background, ways: 20, within_group: true}
    shots: [1]
    episodes: 1000
    seeds: [0]
    encoders: # Each sees 300 × 126 images, at each of two rates.
      prototypical-slow: &slow
        use: prototypical
        widths: [16, 48, 64, 128]
        optimiser: muon
        jitter: 0.7
        steps: 300
        learning_rate: 0.004
      prototypical-fast: &fast {<<: *slow, learning_rate: 0.012}
      siamese-slow: {<<: *slow, use: siamese}
      siamese-fast: {<<: *fast, use: siamese}
      triplet-slow: {<<: *slow, use: triplet}
      triplet-fast: {<<: *fast, use: triplet}
      supervised-slow: {<<: *slow, use: supervised, batch_classes: 126}
      supervised-fast: {<<: *fast, use: supervised, batch_classes: 126}
      baseline-plus-plus-slow: {<<: *slow, use: baseline-plus-plus, batch_classes: 126}
      baseline-plus-plus-fast: {<<: *fast, use: baseline-plus-plus, batch_classes: 126}
      first-half-slow: {<<: *slow, use: supervised, batch_classes: 126, steps: 150}
      first-half-fast: {<<: *fast, use: supervised, batch_classes: 126, steps: 150}
      meta-baseline-slow: {<<: *slow, use: meta-baseline, start_from: first-half-slow, steps: 150}
      meta-baseline-fast: {<<: *fast, use: meta-baseline, start_from: first-half-fast, steps: 150}
      anil-slow: {<<: *slow, use: anil}
      anil-fast: {<<: *fast, use: anil}
      # A step of MAML costs three of the others, so it takes fewer.
      maml-slow: {<<: *slow, use: maml, steps: 120}
      maml-fast: {<<: *fast, use: maml, steps: 120}
    methods:
      - target-only
      - prototypical-slow+prototypes
      - prototypical-fast+prototypes
      - siamese-slow+nearest
      - siamese-fast+nearest
      - triplet-slow+nearest
      - triplet-fast+nearest
      - supervised-slow+prototypes
      - supervised-fast+prototypes
      - baseline-plus-plus-slow+prototypes
      - baseline-plus-plus-fast+prototypes
      - meta-baseline-slow+prototypes
      - meta-baseline-fast+prototypes
      - anil-slow+adapt-head
      - anil-fast+adapt-head
      - maml-slow+adapt
      - maml-fast+adapt
