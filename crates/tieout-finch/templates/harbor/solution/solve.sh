#!/bin/sh
set -e
mkdir -p {{ output }}
cp -R /solution/output/. {{ output }}
