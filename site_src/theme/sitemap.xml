{#- Empty, so that MkDocs writes none: the languages share the one at the root. -#}
