format: jb-book
root: book/index
parts:
  - caption: At a glance
    chapters:
      - file: book/install
      - file: book/replication
      - file: book/map
      - file: book/notation
  - caption: "Part I: class-dependent dissimilarities"
    chapters:
      - file: book/dissimilarity/bags
      - file: book/dissimilarity/datasets
      - file: book/dissimilarity/related
      - file: book/dissimilarity/measures
      - file: book/dissimilarity/direction
      - file: book/dissimilarity/table
      - file: book/dissimilarity/protocol
      - file: book/dissimilarity/discussion
  - caption: "Part II: positive and unlabelled examples"
    chapters:
      - file: book/mixture/assumption
      - file: book/mixture/rule
      - file: book/mixture/lopu
      - file: book/mixture/combining
      - file: book/mixture/synthetic
      - file: book/mixture/benchmarks
  - caption: "Part III: beyond the papers"
    chapters:
      - file: book/beyond/mechanism
      - file: book/beyond/alpha
      - file: book/beyond/identifiability
      - file: book/beyond/meeting
      - file: book/beyond/recommended
      - file: book/beyond/ranking
      - file: book/beyond/guide
  - caption: Using milpaper
    chapters:
      - file: book/use/own-data
      - file: book/use/speed
      - file: book/use/formats
      - file: book/use/commands
      - file: book/use/api
      - file: book/references
