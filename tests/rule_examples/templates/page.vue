<!-- flagged: templates.html-binding -->
<p v-html="review.text"></p>
<!-- safe: templates.html-binding -->
<p v-html="sanitize(review.text)"></p> <p v-html="$t('welcome')"></p>
