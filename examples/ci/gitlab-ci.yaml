# Add to .gitlab-ci.yml in the repo that holds your Applications.
hpa-handover:
  image:
    name: registry.example.com/hpa-handover:v1 # the sidecar's image, so the job renders with the same Helm
    entrypoint: [""]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - git config --global --add safe.directory "$CI_PROJECT_DIR" # the runner clones as root, and the image runs as 999
    - hpa-handover check . --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --only-new --report gitlab=code-quality.json
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
