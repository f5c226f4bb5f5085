%# flagged: templates.bottle-raw
<p>{{!review.text}}</p>
%# safe: templates.bottle-raw
<main>{{!base}} {{review.text}}</main>
