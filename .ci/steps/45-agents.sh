# shellcheck shell=bash
# The real coding agents, for the tests in `real_agents` modules. Each of those tests runs in a
# network namespace of its own, where the agent can reach only a scripted provider.
export CONDUCT_TEST_AGENTS="$CI_TOOLS/agents"
if [[ ! -x $CONDUCT_TEST_AGENTS/node/bin/node ]]; then
    micromamba create --quiet --yes --prefix "$CONDUCT_TEST_AGENTS/node" --channel conda-forge nodejs=24
fi
if ! cmp --silent xtask/support/agents/package-lock.json "$CONDUCT_TEST_AGENTS/installed.json"; then
    cp xtask/support/agents/package{,-lock}.json "$CONDUCT_TEST_AGENTS"
    PATH="$CONDUCT_TEST_AGENTS/node/bin:$PATH" \
        npm ci --prefix "$CONDUCT_TEST_AGENTS" --ignore-scripts --no-audit --no-fund --loglevel error
    cp xtask/support/agents/package-lock.json "$CONDUCT_TEST_AGENTS/installed.json"
fi
if ! PATH="$PATH:/usr/sbin:/sbin" command -v ip >/dev/null; then
    apt-get update --quiet && apt-get install --quiet --yes iproute2
fi

# The plugin that `conduct init` gives opencode.
cp xtask/support/agents/eslint.config.mjs "$CONDUCT_TEST_AGENTS"
cp crates/setup/src/plugin.js "$CONDUCT_TEST_AGENTS/plugin.mjs"
(
    cd "$CONDUCT_TEST_AGENTS" || exit
    node/bin/node node_modules/.bin/eslint --max-warnings 0 eslint.config.mjs plugin.mjs
    node/bin/node node_modules/.bin/tsc --noEmit --strict --allowJs --checkJs --skipLibCheck \
        --module nodenext --types node plugin.mjs
)
