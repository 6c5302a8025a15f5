# Completion for postern, which says itself what can come next.
function __postern_offers
    set -l words (commandline -opc)
    set -l start (commandline -ct)
    $words[1] __complete $words[2..] "$start" 2>/dev/null | string match -r '.+'
    or __fish_complete_path "$start"
end
complete -c postern -f -a '(__postern_offers)'
