{{-- flagged: templates.blade-raw --}}
<p>{!! $review->text !!}</p>
{{-- safe: templates.blade-raw --}}
<p>{!! nl2br(e($review->text)) !!} {!! __('welcome') !!} {{ $review->text }}</p>
