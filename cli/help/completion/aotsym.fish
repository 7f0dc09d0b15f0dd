# Completion of aotsym for fish. The command itself lists the candidates.

function __aotsym_lines
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    $program completion --candidates -- $words[2..] "$current" 2>/dev/null
end

function __aotsym_wants
    set -l lines (__aotsym_lines)
    test "$lines[1]" = $argv[1]
end

complete -c aotsym -e
complete -c aotsym -f -a '(__aotsym_lines)[2..]'
complete -c aotsym -n '__aotsym_wants files' -F
complete -c aotsym -n '__aotsym_wants folders' -a '(__fish_complete_directories)'
