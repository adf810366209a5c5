name: Publish the book
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: write  # for the branch that Colab reads
  pages: write
  id-token: write
concurrency: pages
jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make book
      - name: Push the notebooks that the Colab buttons open
        run: |
          export GIT_INDEX_FILE="$RUNNER_TEMP/index"
          git --work-tree=_build/colab add --all
          identity=(-c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com")
          commit="$(git "${identity[@]}" commit-tree -m "Notebooks for Colab" "$(git write-tree)")"
          git push --force origin "$commit:refs/heads/colab"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - id: deploy
        uses: actions/deploy-pages@v5
