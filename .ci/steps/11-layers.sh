# shellcheck shell=bash
# A layer depends on the layers named after it and on nothing else of ours, so `verifier` cannot
# sign and no layer knows a tool. None pulls in a runtime, a database, TLS or a random source.
layer_uses_only() {
    local layer=$1 tree package
    tree=$(cargo tree --locked --package "conduct-$layer" --all-features --edges normal,build \
        --prefix none --format '{p}')
    while read -r package _; do
        case $package in
        conduct-*) [[ " $* " == *" ${package#conduct-} "* ]] && continue ;;
        tokio | async-std | smol | rusqlite | rustls | native-tls | openssl | getrandom) ;;
        *) continue ;;
        esac
        echo "error: the layer conduct-$layer depends on $package" >&2
        return 1
    done <<<"$tree"
}

layer_uses_only canonical-json
layer_uses_only record-model canonical-json
layer_uses_only signer record-model canonical-json
layer_uses_only verifier record-model canonical-json
layer_uses_only substrate
