# Copy to .github/workflows/ in your dbt project's repository, and set the variables that it reads.
# The ECR repositories ECR_PREFIX-stream and ECR_PREFIX-docs must exist.
name: Push images

on:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write

jobs:
  push:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        image: [stream, docs]
    steps:
      - uses: actions/checkout@v4
        with:
          path: project
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ACCRUE_REPOSITORY }}
          ref: ${{ vars.ACCRUE_REF }}
          path: accrue
          persist-credentials: false
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.AWS_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - id: ecr
        uses: aws-actions/amazon-ecr-login@v2
      - uses: docker/setup-buildx-action@v3
      - uses: docker/build-push-action@v6
        with:
          context: accrue
          file: accrue/deploy/Dockerfile
          build-contexts: project=project
          target: ${{ matrix.image }}
          tags: ${{ steps.ecr.outputs.registry }}/${{ vars.ECR_PREFIX }}-${{ matrix.image }}:${{ github.sha }}
          push: true
