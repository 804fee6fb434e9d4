"""What a colour or a dash means, in the report and in the matplotlib pictures alike."""

# Okabe and Ito's palette, which survives colour blindness.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE = "#56B4E9", "#CC79A7"
INK, GREY, PALE = "#1A1A1A", "#6B7280", "#C9CDD3"

POSITIVE, NEGATIVE, UNSIGNED, DIFFERING = VERMILION, BLUE, "#4B5563", "#F7DF72"
# An edge is solid from the first probability, dashed from the second, and dotted below it.
CONFIDENT, LIKELY = 0.9, 0.5
