FROM {{ image }}
RUN pip install --no-cache-dir openpyxl pandas matplotlib
COPY files /workspace
RUN mkdir -p {{ output }}
WORKDIR /workspace
