- id: trimsail
  name: trimsail
  description: Fails if the repository's images could be more than 100 kB lighter
  entry: trimsail repo
  args: [--check, "100000"]
  language: system
  files: (?i)\.(png|jpe?g|gif|webp|avif)$
  pass_filenames: false
