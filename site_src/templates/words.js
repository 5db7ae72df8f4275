{# A beat's pages are stored in one edition. A reader of this one gets its frame and words there. #}
{% import "parts/frame.html" as frame %}
speak({{ {
  "code": words.code,
  "direction": words.direction,
  "numbering": words.numbering,
  "header": frame.header(page, "../", menu),
  "footer": frame.footer(page.template),
  "strings": words.plain("beat.", "control.", "term.", "axes.", "site.", "judges.round"),
}|tojson }});
