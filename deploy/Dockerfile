FROM python:3.12-slim
RUN pip install --no-cache-dir uv && useradd --create-home voicelab && install -d -o voicelab /data
WORKDIR /opt/voicelab
COPY . .
RUN uv sync --frozen --no-dev --all-extras --no-cache
ENV PATH=/opt/voicelab/.venv/bin:$PATH VOICELAB_HOME=/data/home VOICELAB_MODEL_CACHE=/data/models
USER voicelab
