format: jb-book
root: book/index
parts:
  - caption: "Start"
    chapters:
      - file: book/install
  - caption: "Part I: comparing bags (first paper)"
    chapters:
      - file: book/dissimilarity/bags
      - file: book/dissimilarity/measures
      - file: book/dissimilarity/space
      - file: book/dissimilarity/direction
      - file: book/dissimilarity/datasets
      - file: book/dissimilarity/table
      - file: book/dissimilarity/winners
      - file: book/dissimilarity/scratch
      - file: book/dissimilarity/assignment
      - file: book/dissimilarity/paper
  - caption: "Part II: finding the concept (second paper)"
    chapters:
      - file: book/mixture/classics
      - file: book/mixture/assumption
      - file: book/mixture/rule
      - file: book/mixture/lopu
      - file: book/mixture/estimating
      - file: book/mixture/combining
      - file: book/mixture/synthetic
      - file: book/mixture/benchmarks
      - file: book/mixture/scratch
      - file: book/mixture/assignment
      - file: book/mixture/paper
  - caption: "Part III: beyond the papers"
    chapters:
      - file: book/beyond/alpha
      - file: book/beyond/rarity
      - file: book/beyond/pooling
      - file: book/beyond/witness
      - file: book/beyond/ranking
      - file: book/beyond/guide
      - file: book/beyond/assignment
      - file: book/beyond/evidence
  - caption: "Manual: using milpaper"
    chapters:
      - file: book/use/own-data
      - file: book/use/probabilities
      - file: book/use/recipes
      - file: book/use/benchmark
      - file: book/use/speed
      - file: book/use/commands
      - file: book/use/api
  - caption: "Appendix"
    chapters:
      - file: book/replication
      - file: book/glossary
      - file: book/course
      - file: book/references
