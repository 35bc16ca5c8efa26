FROM python:3.12-slim
COPY . /src
RUN pip install --no-cache-dir /src && useradd --create-home syntaxlens
USER syntaxlens
WORKDIR /home/syntaxlens
ENTRYPOINT ["syntaxlens"]
