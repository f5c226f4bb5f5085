## flagged: templates.filter-off
<p>${review.text | n}</p>
## safe: templates.filter-off
<p>${review.text | h}</p>
