# From the repository's root: docker build -f deploy/Dockerfile -t mooring .
FROM node:22-slim AS build
WORKDIR /src
COPY package.json pnpm-lock.yaml pnpm-workspace.yaml tsconfig.json tsup.config.ts tsup.licences.ts ./
COPY packages packages
RUN npx --yes pnpm@10.34.10 install --frozen-lockfile --ignore-scripts
RUN npx tsup --no-dts
RUN rm -rf node_modules packages/*/node_modules
RUN npx --yes pnpm@10.34.10 install --frozen-lockfile --ignore-scripts --prod

FROM node:22-slim
WORKDIR /app
COPY --from=build /src/package.json ./
COPY --from=build /src/node_modules node_modules
COPY --from=build /src/dist dist
USER 65532:65532
ENTRYPOINT ["node", "dist/bin.js"]
