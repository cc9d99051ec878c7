# syntax=docker/dockerfile:1
# From the repository's root:
#   docker build -f deploy/Dockerfile --build-context project=../my_project -t my-project .
# Add --target docs for the documentation site.

FROM scratch AS project
COPY examples/likes /

FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    mvn --batch-mode --quiet -Dquick -Dmaven.test.skip package \
    && mv cli/target/quick/accrue/accrue-* /opt/accrue

FROM eclipse-temurin:17-jre-jammy AS installed
RUN useradd --no-log-init --uid 10001 --create-home accrue \
    && install -d -o accrue -g accrue /project /project/.accrue
COPY --from=build /opt/accrue /opt/accrue
COPY plugins /opt/accrue/plugins
COPY --from=project --chown=10001:10001 --exclude=.accrue --exclude=target --exclude=.git / /project
ENV PATH="/opt/accrue/bin:${PATH}" LANG=C.UTF-8
USER 10001:10001
WORKDIR /project

FROM installed AS site
RUN accrue docs generate --target local

FROM nginxinc/nginx-unprivileged:1.28-alpine AS docs
COPY deploy/nginx/docs.conf /etc/nginx/conf.d/default.conf
COPY --from=site /project/target/accrue/docs /usr/share/nginx/html

FROM installed AS stream
ENV ACCRUE_LOG_FORMAT=json
EXPOSE 8642
ENTRYPOINT ["accrue"]
CMD ["stream", "--host", "0.0.0.0", "--port", "8642"]
