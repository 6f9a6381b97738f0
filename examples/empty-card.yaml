# The simulated camera with nothing on the card. Render it to get footage to practise on.
background: simulator
anchors:
  card: {image: ../assets/card.jpg, width: 0.09}
