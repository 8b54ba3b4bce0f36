FROM {{ image }}
COPY . /tests
RUN chmod +x /tests/test.sh /tests/bin/*
{%- if wheel %}
RUN pip install --no-index --no-deps /tests/bin/*.whl
{%- endif %}
WORKDIR /workspace
