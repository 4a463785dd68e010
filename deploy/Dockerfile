# From the root of a clone: docker build --file deploy/Dockerfile --tag passerby .
FROM python:3.12-slim
RUN --mount=type=bind,target=/source pip install --no-cache-dir '/source[watch]'
USER 1000
WORKDIR /site
ENV NUMBA_CACHE_DIR=/site/.cache MPLCONFIGDIR=/site/.cache
ENTRYPOINT ["passerby"]
CMD ["watch", "site.toml"]
